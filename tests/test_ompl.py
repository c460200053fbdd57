"""The adapter, against the real wheel. OMPL's own geometry is the judge."""

import math

import numpy as np
import pytest

from pathopt import NoPathError, PathoptError, smooth_many
from pathopt.core.extras import require
from pathopt.cspaces import CircleSpace, VehicleSpace

from judges import Counted, clearance
from vehicles import RECTANGLE

ob = pytest.importorskip("ompl.base")

from ompl import geometric as og  # noqa: E402
from ompl import util as ou  # noqa: E402

from pathopt.experiments import worlds  # noqa: E402
from pathopt.ompl import (  # noqa: E402
    OmplSpace,
    PathSimplifier,
    simplify_solution,
    to_array,
    to_path,
)
from pathopt.ompl.cars import CarMetric  # noqa: E402

ou.noOutputHandler()
ou.RNG.setSeed(1)

OVER_THE_WALL = [(1, 1), (2, 9), (8, 9), (9, 1)]


def bounded(space, dimension=2, high=10):
    bounds = ob.RealVectorBounds(dimension)
    bounds.setLow(0)
    bounds.setHigh(high)
    space.setBounds(bounds)
    return space


def compound():
    space = ob.CompoundStateSpace()
    space.addSubspace(bounded(ob.SE2StateSpace()), 2.0)
    space.addSubspace(ob.SO2StateSpace(), 0.3)
    space.addSubspace(bounded(ob.RealVectorStateSpace(1), 1), 0.1)
    return space


def information(is_free, space=None):
    """``is_free`` is given the first two numbers of a state."""
    space = space or bounded(ob.RealVectorStateSpace(2))
    si, value = ob.SpaceInformation(space), space.getValueAddressAtIndex
    si.setStateValidityChecker(lambda q: bool(is_free(value(q, 0), value(q, 1))))
    si.setup()
    return si


def off_the_disc(x, y):
    return math.hypot(x - 5, y - 5) >= 2 and 0 <= x <= 10 and 0 <= y <= 10


SPACES = {
    "vector": (lambda: bounded(ob.RealVectorStateSpace(3), 3), [1], [9]),
    "se2": (lambda: bounded(ob.SE2StateSpace()), [3], [-3]),
    "se3": (lambda: bounded(ob.SE3StateSpace(), 3), [1, 0, 0, 0, 1], [9, 0.6, 0, 0, -0.8]),
    "compound": (compound, [3, -3, 1], [-3, 2, 9]),
    "dubins": (lambda: bounded(ob.DubinsStateSpace(0.7)), [0], [2]),
    "reeds-shepp": (lambda: bounded(ob.ReedsSheppStateSpace(0.7)), [0], [2]),
}


def solved(name):
    make, first, last = SPACES[name]
    setup = og.SimpleSetup(information(off_the_disc, make()))
    si = setup.getSpaceInformation()
    ends = to_path(si, [(1.5, 1.5, *first), (8.5, 8.5, *last)])
    setup.setStartAndGoalStates(ends.getState(0), ends.getState(1))
    setup.setPlanner(og.RRT(si))
    setup.solve(20.0)
    return setup, si


@pytest.mark.parametrize("name", SPACES)
@pytest.mark.slow
def test_a_solution_gets_shorter_and_stays_free_when_resampled(name):
    for seed in range(3):
        setup, si = solved(name)
        path = setup.getSolutionPath()
        before, length = to_array(si, path), path.length()
        result = simplify_solution(setup, seed=seed)
        after = to_array(si, path)
        assert np.array_equal(after[[0, -1]], before[[0, -1]])
        assert np.array_equal(after, result.path)
        assert path.check()
        assert all(map(si.satisfiesBounds, path.getStates()))
        assert path.length() == pytest.approx(result.length)
        assert path.length() < length
        path.interpolate(3000)
        assert np.hypot(*(to_array(si, path)[:, :2] - 5).T).min() > 2 - 1e-4


@pytest.mark.parametrize("name", SPACES)
def test_distance_and_interpolation_are_ompls(name):
    si = information(off_the_disc, SPACES[name][0]())
    space, rng, state = OmplSpace(si), np.random.default_rng(0), si.allocState()
    for a, b, t in zip(space.sample(rng, 50), space.sample(rng, 50), rng.random(50), strict=True):
        motion = to_path(si, [a, b])
        si.getStateSpace().interpolate(*motion.getStates(), t, state)
        assert space.length([a, b]) == pytest.approx(motion.length())
        expected = to_array(si, og.PathGeometric(si, state))
        assert space.interpolate(a, b, t) == pytest.approx(expected)


@pytest.mark.parametrize("method", ["learned", "random"])
def test_an_angle_goes_the_short_way(method):
    si = information(lambda *_: True, ob.SO2StateSpace())
    path = to_path(si, [(3,), (0,), (-3,)])
    assert PathSimplifier(si, method=method).simplifyMax(path) is True
    assert path.length() == pytest.approx(math.tau - 6, abs=1e-3)


@pytest.mark.parametrize("half_width", [0.05, 0.15])
@pytest.mark.slow
def test_no_tunnelling(half_width):
    si = information(lambda x, y: abs(x - 5) > half_width or y > 8)
    for seed in range(10):
        path = to_path(si, OVER_THE_WALL)
        PathSimplifier(si, seed=seed).simplifyMax(path)
        assert 16.16 < path.length() < 16.4
        path.interpolate(1000)
        x, y = to_array(si, path).T
        assert not ((abs(x - 5) < half_width - 0.015) & (y < 7.985)).any()


@pytest.mark.slow
def test_point_checks_on_the_lattice_beat_ompls(lattice_problems):
    discs = worlds.lattice()
    is_free = Counted(lambda x, y: math.hypot(x % 0.2 - 0.1, y % 0.2 - 0.1) >= 0.07)
    si = information(is_free, bounded(ob.RealVectorStateSpace(2), high=1))
    measured = []
    for simplifier in (og.PathSimplifier(si), PathSimplifier(si)):
        is_free.calls, excess, cut = 0, 0, 0
        for problem in lattice_problems:
            path = to_path(si, problem["path"])
            simplifier.simplifyMax(path)
            excess += path.length() / problem["shortest_length"] - 1
            cut = max(cut, -clearance(discs, to_array(si, path)))
        measured.append((excess, is_free.calls, cut))
    (their_excess, their_calls, _), (excess, calls, cut) = measured
    assert excess < their_excess / 3
    assert calls < 1.25 * their_calls
    assert cut < 1e-5


def test_the_objective_is_respected():
    class Toll(ob.OptimizationObjective):
        def stateCost(self, state):  # noqa: N802
            return ob.Cost(0.0)

        def motionCost(self, a, b):  # noqa: N802
            x, y = np.linspace((a[0], a[1]), (b[0], b[1]), 200).T
            rate = 1 + 99 * np.mean((abs(x - 5) < 2) & (y < 6))
            return ob.Cost(float(rate * math.hypot(b[0] - a[0], b[1] - a[1])))

    setup = og.SimpleSetup(information(lambda *_: True))
    si = setup.getSpaceInformation()
    toll = Toll(si)
    setup.setOptimizationObjective(toll)
    setup.getProblemDefinition().addSolutionPath(to_path(si, [(1, 1), (1, 8), (9, 8), (9, 1)]))
    simplify_solution(setup)
    assert 14.6 < setup.getSolutionPath().cost(toll).value() < 15


def test_a_motion_validator_of_the_users_decides():
    class NoLongSteps(ob.MotionValidator):
        def checkMotion(self, a, b):  # noqa: N802
            return math.hypot(b[0] - a[0], b[1] - a[1]) < 8.1

    si = information(lambda *_: True)
    si.setMotionValidator(NoLongSteps(si))
    path = to_path(si, [(0, 0), (0, 5), (5, 9), (9, 9)])
    PathSimplifier(si).simplifyMax(path)
    assert path.check()
    assert path.length() == pytest.approx(9 * 2**0.5, 1e-3)


def test_the_time_limit_holds(set_clock):
    is_free = Counted(off_the_disc)
    si = information(is_free)
    path = to_path(si, [(1, 1), (1, 9), (9, 9)])
    set_clock(lambda: is_free.calls * 5e-4)
    result = PathSimplifier(si).smooth(path, time_limit=0.05, assume_valid=True)
    assert is_free.calls < 105
    assert result.stop_reason == "time_limit"
    is_free.calls = 0
    assert PathSimplifier(si).simplify(path, 0.05)
    assert is_free.calls < 105 + 120  # and one path.check()
    assert PathSimplifier(si).simplify(path, 5.0)
    assert path.check()
    assert path.length() < 12.2


def test_a_locked_coordinate():
    space = bounded(ob.RealVectorStateSpace(2))
    space.addDimension(0.0, 0.0)
    si = information(off_the_disc, space)
    path = to_path(si, [(3, 4, 0), (2, 9, 0), (8, 9, 0), (7, 4, 0)])
    PathSimplifier(si).simplifyMax(path)
    assert path.length() < 4.7


def test_with_time_to_spare_an_input_that_tunnels_is_repaired():
    si = information(lambda x, y: abs(x - 5.03) > 0.02 or y > 8)
    path = to_path(si, [(1, 1), (9, 1.1)])
    assert path.check()
    PathSimplifier(si).simplify(path, 1000.0)
    assert path.length() > 16


def test_a_colliding_path_is_repaired_or_left_alone():
    si = information(off_the_disc)
    path, simplifier = to_path(si, [(1, 1), (9, 9)]), PathSimplifier(si)
    assert simplifier.simplifyMax(path)
    assert simplifier.result.repaired
    assert path.check()

    si = information(lambda x, y: abs(x - 5) > 0.5)
    path = to_path(si, [(1, 1), (9, 9)])
    with pytest.raises(NoPathError, match="segment 0"):
        PathSimplifier(si).smooth(path, max_checks=300)
    assert to_array(si, path).tolist() == [[1, 1], [9, 9]]


@pytest.mark.parametrize("error", [KeyError, KeyboardInterrupt])
@pytest.mark.parametrize("at", [1, 40, 600])
def test_an_exception_leaves_the_path_untouched(error, at):
    def is_free(x, y):
        if counted.calls == at:
            raise error
        return off_the_disc(x, y)

    counted = Counted(is_free)
    si = information(counted)
    path = to_path(si, [(1, 1), (1, 9), (9, 9)])
    with pytest.raises(error):
        PathSimplifier(si).simplifyMax(path)
    assert to_array(si, path).tolist() == [[1, 1], [1, 9], [9, 9]]


def test_what_would_crash_ompl_is_an_error():
    si = information(off_the_disc)
    with pytest.raises(PathoptError, match="no points"):
        PathSimplifier(si).smooth(og.PathGeometric(si))
    with pytest.raises(PathoptError, match=r"shape \(n, 2\)"):
        to_path(si, [(1, 2, 3)])
    with pytest.raises(PathoptError, match="PathGeometric"):
        PathSimplifier(si).simplifyMax([(1, 1)])
    with pytest.raises(PathoptError, match="no solution"):
        simplify_solution(og.SimpleSetup(si))
    discrete = ob.CompoundStateSpace()
    discrete.addSubspace(bounded(ob.RealVectorStateSpace(2)), 1.0)
    discrete.addSubspace(ob.DiscreteStateSpace(0, 3), 1.0)
    with pytest.raises(PathoptError, match="DiscreteStateSpace"):
        OmplSpace(information(off_the_disc, discrete))


@pytest.mark.parametrize("name", ["vector", "se3"])
def test_a_path_of_another_space_is_refused(name):
    path = to_path(information(off_the_disc), OVER_THE_WALL)
    with pytest.raises(PathoptError, match="not those of this SpaceInformation"):
        PathSimplifier(information(off_the_disc, SPACES[name][0]())).simplifyMax(path)


def test_a_wrapper_space_is_refused():
    si = ob.SpaceInformation(ob.WrapperStateSpace(bounded(ob.RealVectorStateSpace(2))))
    with pytest.raises(PathoptError, match="WrapperStateSpace"):
        OmplSpace(si)


def test_an_old_release_is_named():
    with pytest.raises(PathoptError, match=r"installed ompl is too old.*pip install"):
        require("ompl.base", extra="ompl", needs="AClassOfTomorrow")


METHODS = {
    "reduceVertices": (),
    "collapseCloseVertices": (),
    "partialShortcutPath": (200,),
    "ropeShortcutPath": (0.5,),
    "perturbPath": (0.5, 200),
    "findBetterGoal": (0.01,),
    "smoothBSpline": (),
    "simplifyMax": (),
    "simplify": (0.5,),
}


def test_every_method_of_ompls_class_is_here():
    assert {*METHODS, "freeStates"} == {name for name in dir(og.PathSimplifier) if name[0] != "_"}
    simplifier = PathSimplifier(information(off_the_disc))
    simplifier.freeStates(False)
    assert simplifier.freeStates() is False


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.slow
def test_ompls_own_methods_do_not_tunnel(method):
    si, changed = information(lambda x, y: abs(x - 5) > 0.05 or y > 8), False
    for seed in range(10):
        points = [(1, 1), (1.2, 3), (1, 5 + seed / 10), (2, 9), (8, 9), (9, 5), (9, 1)]
        path = to_path(si, points)
        length = path.length()
        said = getattr(PathSimplifier(si), method)(path, *METHODS[method])
        changed |= path.length() < length
        assert said in (None, path.length() < length)
        assert path.length() <= length
        assert to_array(si, path)[[0, -1]].tolist() == [[1, 1], [9, 1]]
        path.interpolate(3000)
        x, y = to_array(si, path).T
        assert not ((abs(x - 5) < 0.035) & (y < 7.985)).any()
    assert changed or method not in ("partialShortcutPath", "ropeShortcutPath", "smoothBSpline")


def test_ompls_demo():
    setup, si = solved("vector")
    path, simplifier = setup.getSolutionPath(), PathSimplifier(si, setup.getGoal())
    states = path.getStateCount()
    assert any(simplifier.reduceVertices(path) for _ in range(10))
    assert path.getStateCount() < states
    assert simplifier.simplifyMax(path)
    states = path.getStateCount()
    simplifier.smoothBSpline(path, maxSteps=2)
    assert path.getStateCount() > states
    assert path.check()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("points", [[], [(1, 1)]])
def test_a_path_with_no_edge_is_left_alone(method, points):
    si = information(off_the_disc)
    path = to_path(si, points)
    said = getattr(PathSimplifier(si), method)(path, *METHODS[method])
    assert bool(said) == method.startswith("simplify")
    assert path.getStateCount() == len(points)


def test_no_time_means_one_pass():
    setup = og.SimpleSetup(information(off_the_disc))
    si, corner = setup.getSpaceInformation(), [(1, 1), (1, 9), (9, 9)]
    for limit in (0.0, 1e-9, ob.plannerAlwaysTerminatingCondition()):
        for once in (False, True):
            path = to_path(si, corner)
            assert PathSimplifier(si).simplify(path, limit, once)
            assert path.length() == pytest.approx(12.1 if once else 16, abs=0.1)
    setup.getProblemDefinition().addSolutionPath(to_path(si, corner))
    assert simplify_solution(setup, 0.0).length < 12.1


@pytest.mark.parametrize("calls", [2000, 4000, math.inf])
@pytest.mark.parametrize("points", [[(1, 1), (1, 9), (9, 9)], [(1, 1), (9, 9)]])
def test_a_termination_condition_is_heeded_at_once(calls, points):
    is_free = Counted(off_the_disc)
    si = information(is_free)
    path, simplifier = to_path(si, points), PathSimplifier(si)
    terminated = ob.PlannerTerminationCondition(lambda: is_free.calls >= calls)
    assert simplifier.simplify(path, ptc=terminated)
    assert len(points) == 2 or is_free.calls < calls + 130  # and one path.check()
    assert path.length() == pytest.approx(simplifier.result.length)
    assert 12.03 < path.length() < (12.1 if calls == math.inf else 15)


def test_the_result_is_the_path_that_was_kept():
    class Contrary(ob.OptimizationObjective):
        def stateCost(self, state):  # noqa: N802
            return ob.Cost(0.0)

        def motionCost(self, a, b):  # noqa: N802
            return ob.Cost(math.hypot(b[0] - a[0], b[1] - a[1]))

        def isCostBetterThan(self, a, b):  # noqa: N802
            return a.value() > b.value()

    si = information(off_the_disc)
    path, simplifier = to_path(si, OVER_THE_WALL), PathSimplifier(si, obj=Contrary(si))
    assert simplifier.simplifyMax(path)
    assert simplifier.result.path.tolist() == to_array(si, path).tolist()
    assert np.array_equal(simplifier.result.path, OVER_THE_WALL)


def test_threads_may_share_a_space():
    space = OmplSpace(information(off_the_disc, SPACES["reeds-shepp"][0]()))
    paths = [[(1, 1, 0), (1, 9 - i / 9, 1), (9, 9, 0)] for i in range(4)]
    alone, together = (smooth_many(paths, space, workers=n, max_checks=20) for n in (1, 4))
    assert [r.path.tolist() for r in alone] == [r.path.tolist() for r in together]


def test_max_state_checks_limits_the_calls():
    is_free = Counted(off_the_disc)
    si = information(is_free)
    path = to_path(si, OVER_THE_WALL)
    result = PathSimplifier(si).smooth(path, max_state_checks=1300)
    assert is_free.calls == result.state_checks <= 1300
    assert path.length() < 9


def test_a_change_of_settings_between_calls_is_heeded():
    is_free = Counted(off_the_disc)
    si, calls = information(is_free), []
    for resolution in (0.01, 0.001):
        si.setStateValidityCheckingResolution(resolution)
        si.setup()
        calls.append(PathSimplifier(si).smooth(to_path(si, [(1, 1), (9, 1)])).state_checks)
    assert calls[1] == pytest.approx(10 * calls[0], rel=0.05)


def test_states_a_rounding_error_out_of_bounds_are_accepted():
    si = information(lambda x, y: True)
    path = to_path(si, [(1, 1), (5, 10 + 2e-7), (10 + 2e-7, 1)])
    PathSimplifier(si).simplifyMax(path)
    assert to_array(si, path).tolist() == [[1, 1], [10 + 2e-7, 1]]


@pytest.mark.parametrize("reverse", [False, True])
def test_a_cars_curves_are_ompls(reverse):
    states = bounded((ob.ReedsSheppStateSpace if reverse else ob.DubinsStateSpace)(0.7))
    si, world = information(off_the_disc, states), CircleSpace([], [], bounds=[(0, 10), (0, 10)])
    car = VehicleSpace(world, footprint=RECTANGLE, turning_radius=0.7, reverse=reverse)
    poses = np.random.default_rng(0).uniform((4, 4, -3), (7, 7, 3), (500, 3))
    path = to_path(si, poses)
    theirs = [si.distance(path.getState(i), path.getState(i + 1)) for i in range(len(poses) - 1)]
    assert car.distances(poses[:-1], poses[1:]) == pytest.approx(theirs)
    assert isinstance(OmplSpace(si).geometry.metric, CarMetric)
