import numpy as np
import pytest

from pathopt import PathoptError
from pathopt.cspaces import FunctionSpace

from judges import BOX, as_callback, ball_world, clearances


@pytest.mark.parametrize("kind", ["is_valid", "motion_valid", "find_collision"])
def test_any_one_callback_answers_both_questions(kind):
    balls, _, _ = ball_world(0)
    space, _ = as_callback(balls, kind)
    starts, ends = np.random.default_rng(0).uniform(2, 3, (2, 60, 2))
    assert (space.valid(starts) == (clearances(balls, starts, starts) > 0)).all()
    assert (space.motions_valid(starts, ends) == (clearances(balls, starts, ends) > 0)).all()


def test_motions_are_sampled_coarsely_and_then_ten_times_as_finely():
    seen = []
    space = FunctionSpace(bounds=[(0, 9)], is_valid=lambda q: not seen.append(q), resolution=1)
    assert space.motions_valid([0], [4]).all()
    xs = np.concatenate(seen)
    assert xs[:5].tolist() == [2, 1, 3, 4, 0]
    np.testing.assert_allclose(np.sort(xs), np.linspace(0, 4, 41))


def test_every_callback_given_must_agree():
    space = FunctionSpace(
        bounds=BOX,
        is_valid=lambda q: q[0] < 9,
        motion_valid=lambda a, b: b[1] < 9,
        find_collision=lambda a, b: b if b[0] < 1 else None,
    )
    ends = [(6, 6), (9.5, 5), (5, 9.5), (0.5, 5)]
    assert space.motions_valid([(5, 5)] * 4, ends).tolist() == [True, False, False, False]


def test_a_callback_may_spoil_its_arguments():
    def spoil(a, b):
        a[:] = b[:] = np.nan
        return np.True_

    starts = np.ones((3, 2))
    assert FunctionSpace(bounds=BOX, motion_valid=spoil).motions_valid(starts, starts + 1).all()
    assert (starts == 1).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "needs is_valid"),
        ({"is_valid": True}, "must be a function"),
        ({"is_valid": bool, "resolution": 0}, "resolution must be"),
        ({"is_valid": bool, "resolution": 1e-30}, "resolution must be at least"),
        ({"is_valid": lambda q: None}, "must return True or False, got None"),
        ({"is_valid": lambda q: -0.3}, "must return True or False"),
        ({"motion_valid": lambda a, b: (False, a)}, "must return True or False"),
        ({"find_collision": lambda a, b: False}, "find_collision's result must have shape"),
        ({"find_collision": lambda a, b: a * np.nan}, "find_collision's result must be finite"),
    ],
)
def test_bad_callbacks_are_named(arguments, message):
    with pytest.raises(PathoptError, match=message):
        FunctionSpace(bounds=BOX, **arguments).motions_valid((1, 1), (2, 2))
