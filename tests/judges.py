"""Independent judges, in plain NumPy and shapely, and the worlds that they judge."""

import numpy as np
import shapely
import shapely.affinity

from pathopt.cspaces import CircleSpace, FunctionSpace

BOX = [(0, 10), (0, 10)]


def length(path):
    return np.linalg.norm(np.diff(path, axis=0), axis=1).sum()


def clearances(space, starts, ends):
    """How far each segment stays from the nearest ball: negative if it cuts one."""
    a, span = np.asarray(starts, float)[:, None], np.subtract(ends, starts)[:, None]
    t = ((space.centers - a) * span).sum(2) / np.maximum((span**2).sum(2), 1e-300)
    nearest = a + t.clip(0, 1)[..., None] * span
    gaps = np.linalg.norm(nearest - space.centers, axis=2) - space.radii - space.robot_radius
    return gaps.min(axis=1, initial=np.inf)


def clearance(space, path):
    if space.dimension > 2:
        return clearances(space, path[:-1], path[1:]).min()
    gaps = shapely.distance(shapely.LineString(path), shapely.points(space.centers))
    return (gaps - space.radii - space.robot_radius).min()


def assert_free(space, path, start, goal):
    assert path.dtype == np.float64
    assert path[0].tolist() == list(start)
    assert path[-1].tolist() == list(goal)
    assert ((space.bounds[:, 0] <= path) & (path <= space.bounds[:, 1])).all()
    assert clearance(space, path) >= -1e-13 * space.extent


def ball_world(seed, dimension=2, scale=1.0):
    """Random balls in a box away from the origin, and two free points near opposite corners."""
    rng = np.random.default_rng([seed, dimension])
    centers = rng.uniform(0.15, 0.85, (12, dimension))
    radii = rng.uniform(0.03, 0.06, 12) * dimension ** (0.5 if dimension == 2 else 0.85)
    bounds = [(2 * scale, 3 * scale)] * dimension
    space = CircleSpace(
        (centers + 2) * scale, radii * scale, bounds=bounds, robot_radius=scale / 99
    )
    return space, np.full(dimension, 2.01 * scale), np.full(dimension, 2.99 * scale)


class Counted:
    """Wraps a function, and counts its calls."""

    def __init__(self, function):
        self.function, self.calls = function, 0

    def __call__(self, *args):
        self.calls += 1
        return self.function(*args)


def as_callback(space, kind):
    """The same balls behind one of FunctionSpace's callbacks, and that callback."""
    centers, squared = space.centers, (space.radii + space.robot_radius) ** 2

    def find_collision(a, b):
        t = ((centers - a) @ (b - a) / ((b - a) @ (b - a))).clip(0, 1)
        nearest = a + t[:, None] * (b - a)
        inside = ((nearest - centers) ** 2).sum(1) < squared
        return nearest[inside.argmax()] if inside.any() else None

    callback = Counted(
        {
            "find_collision": find_collision,
            "motion_valid": lambda a, b: find_collision(a, b) is None,
            "is_valid": lambda q: (((q - centers) ** 2).sum(1) >= squared).all(),
        }[kind]
    )
    return FunctionSpace(bounds=space.bounds, **{kind: callback}), callback


def cells(marked, side=1.0, origin=(0, 0, 0)):
    """The marked cells of a grid, as one shapely geometry."""
    y, x = np.nonzero(marked)
    shape = shapely.union_all(shapely.box(x, y, x + 1, y + 1))
    cos, sin = side * np.cos(origin[2]), side * np.sin(origin[2])
    return shapely.affinity.affine_transform(shape, [cos, -sin, sin, cos, *origin[:2]])
