"""An arm, its scene and its paths in three dimensions, in a browser."""

import html
import threading
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from io import StringIO
from typing import Any, Self

import numpy as np
from matplotlib.colors import to_rgb
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from pathopt.core import inputs
from pathopt.core.arrays import Matrix, Vector
from pathopt.core.errors import PathoptError
from pathopt.core.extras import require
from pathopt.cspaces.arms import ArmSpace, PointCloud, Shape
from pathopt.cspaces.arms.shapes import transform
from pathopt.plot.arm import along, tip_trail
from pathopt.plot.style import stage_colors
from pathopt.plot.surfaces import surface
from pathopt.plot.world import arc_fractions

_HOST = "127.0.0.1"
_OBSTACLE, _POINT, _CONTACT = (190, 190, 185), (90, 90, 90), (230, 20, 20)
_LOAD = (0, 158, 115)
_FRAMES_A_SECOND, _SECONDS = 30, 4  # that playing a path takes
_STEP = 0.001  # of the slider
_MOST_POINTS = 1_000_000  # of a cloud, that are drawn


def view(
    space: ArmSpace, stages: Mapping[str, ArrayLike] | ArrayLike | None = None, *, port: int = 8080
) -> "View":
    """Serve a 3-D view of an arm's true shapes, to this machine only. It needs the `view` extra.

    One slider moves the arm along all the paths, and a red ball marks a contact.

    Args:
        stages: named (n, d) paths, the last in blue; or one path; or one configuration.
        port: if it is taken, the next free one is used.
    """
    if not isinstance(space, ArmSpace):
        raise PathoptError(f"only an arm has a 3-D view, got {space!r}; draw it with plot_space")
    if inputs.count("port", port, least=1) > 65535:
        raise PathoptError(f"port must be at most 65535, got {port}")
    stages = np.clip(0, *space.bounds.T) if stages is None else stages
    named = stages if isinstance(stages, Mapping) else {"Arm": stages}
    paths = {str(name): _as_path(space, str(name), path) for name, path in named.items()}
    return View(space, paths, port)


class View:
    """A running view. A notebook shows it in the cell, and `close` stops it.

    Attributes:
        url: where to point a browser.
        server: viser's, to which you can add things.
    """

    def __init__(self, space: ArmSpace, paths: Mapping[str, Matrix], port: int) -> None:
        self.server, self._closed = _serve(port), threading.Event()
        self.url, gui = f"http://{_HOST}:{self.server.get_port()}", self.server.gui
        self._slider = gui.add_slider("Along", 0.0, 1.0, _STEP, 0.0)
        self._playing = gui.add_checkbox("Play", False)
        self._draw_scene(space)
        self._arms = [
            _Arm(self, space, f"/arms/{i}", name, path, color, is_last=i == len(paths) - 1)
            for i, ((name, path), color) in enumerate(
                zip(paths.items(), stage_colors(len(paths)), strict=True)
            )
        ]
        self._slider.on_update(lambda _: self._redraw())
        self._redraw()
        threading.Thread(target=self._play, daemon=True).start()

    def show(self, fraction: float) -> None:
        """Move the slider, to a part of each path's length."""
        self._slider.value = min(inputs.non_negative("fraction", fraction), 1.0)

    def wait(self) -> None:
        """Keep a script running until the view is closed, or Ctrl-C is pressed."""
        while not self._closed.wait(0.2):
            pass

    def close(self) -> None:
        """Stop serving."""
        if not self._closed.is_set():
            self._closed.set()
            with redirect_stdout(StringIO()):
                self.server.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<View at {self.url}>"

    def _repr_html_(self) -> str:
        return f'<iframe src="{html.escape(self.url)}" width="100%" height="560"></iframe>'

    def _draw_scene(self, space: ArmSpace) -> None:
        scene, span, base = self.server.scene, space.robot.span, space.scene.base[:3, 3]
        for i, cloud in enumerate(s for s in space.scene.obstacles if isinstance(s, PointCloud)):
            points = transform(
                cloud.pose, np.asarray(cloud.points)[:: len(cloud) // _MOST_POINTS + 1]
            )
            size = max(2 * cloud.radius, span / 1000)
            scene.add_point_cloud(
                f"/clouds/{i}",
                points,
                _POINT,
                point_size=size,
                point_shape="circle",
                precision="float32",
            )
        if solids := [s for s in space.scene.obstacles if not isinstance(s, PointCloud)]:
            _add_mesh(scene, "/obstacles", solids, 2 * span, _OBSTACLE, None)
        camera = self.server.initial_camera
        camera.look_at = base + span * np.array([0.2, 0, 0.2])
        camera.position = base + span * np.array([0.7, 0.3, 0.65])

    def _redraw(self) -> None:
        with self.server.atomic():
            for arm in self._arms:
                arm.move_to(self._slider.value)

    def _play(self) -> None:
        while not self._closed.wait(1 / _FRAMES_A_SECOND):
            if self._playing.value:
                now = self._slider.value
                self.show(0 if now == 1 else round(now + 1 / (_FRAMES_A_SECOND * _SECONDS), 3))


class _Arm:
    """The arm on one path, with its controls. Users' names appear only as labels and text."""

    def __init__(
        self,
        view: View,
        space: ArmSpace,
        node: str,
        name: str,
        path: Matrix,
        color: str,
        *,
        is_last: bool,
    ) -> None:
        self.space, self.path = space.with_ends(path[[0, -1]]), path
        scene, gui, span = view.server.scene, view.server.gui, space.robot.span
        rgb = tuple(round(255 * x) for x in to_rgb(color))
        whole = scene.add_frame(node, show_axes=False)
        carried = [(link, shapes, rgb) for link, shapes in space.robot.links.items() if shapes]
        carried += [(load.link, load.shapes, _LOAD) for load in space.scene.attached if load.shapes]
        opacity = None if is_last else 0.55
        self.meshes = [
            (link, _add_mesh(scene, f"{node}/{i}", shapes, span, shade, opacity))
            for i, (link, shapes, shade) in enumerate(carried)
        ]
        trail = tip_trail(space, path)
        scene.add_line_segments(f"{node}/trail", np.stack([trail[:-1], trail[1:]], axis=1), rgb)
        self.marker = scene.add_icosphere(f"{node}/contact", span / 60, _CONTACT, visible=False)
        scene.add_label(
            f"{node}/contact/label", "contact", depth_test=False
        )  # if the ball is hidden
        with gui.add_folder(name):
            shown = gui.add_checkbox("Show", True)
            shown.on_update(lambda _: setattr(whole, "visible", shown.value))
            gui.add_text("Length", f"{space.length(path):.4g}", disabled=True)
            self.verdict = gui.add_text("Contact", "", multiline=True, disabled=True)
            self.collision = self._first_collision()
            if self.collision is not None:
                fraction = self.collision[0]
                gui.add_button("Go to the collision").on_click(lambda _: view.show(fraction))

    def move_to(self, fraction: float) -> None:
        (q,) = along(self.space, self.path, np.array([fraction]))
        if self.collision is not None and abs(fraction - self.collision[0]) < _STEP:
            q = self.collision[1]  # which the slider's steps could miss
        poses = self.space.link_poses(q)
        for link, mesh in self.meshes:
            mesh.position = poses[link][0, :3, 3]
            mesh.wxyz = Rotation.from_matrix(poses[link][0, :3, :3]).as_quat(scalar_first=True)
        pair, point = self.space.contact(q), self.space.contact_point(q)
        self.verdict.value = "none" if pair is None else " hits ".join(pair)
        self.marker.visible = point is not None
        if point is not None:
            self.marker.position = point

    def _first_collision(self) -> tuple[float, Vector] | None:
        """On the first edge that has one: its part of the path's length, and its configuration."""
        space, path = self.space, self.path
        witnesses = space.find_collisions(path[:-1], path[1:])
        for i in np.flatnonzero(~np.isnan(witnesses[:, 0])).tolist():
            beyond = space.length([path[i], witnesses[i]]) / (space.length(path) or 1)
            return float(arc_fractions(space, path)[i] + beyond), witnesses[i]
        return None


def _serve(port: int) -> Any:
    viser = require("viser", extra="view", needs="InitialCameraConfig")
    with redirect_stdout(StringIO()):
        server = viser.ViserServer(_HOST, port, label="pathopt", verbose=False)
    # viser would open a public tunnel for any page that asked it to.
    server.request_share_url = lambda *_, **__: None
    server.gui.configure_theme(show_share_button=False, show_logo=False)
    return server


def _add_mesh(
    scene: Any,
    node: str,
    shapes: Sequence[Shape],
    largest: float,
    color: Any,
    opacity: float | None,
) -> Any:
    vertices, faces = surface(shapes, largest)
    return scene.add_mesh_simple(
        node, vertices, faces, color=color, opacity=opacity, flat_shading=True, side="double"
    )


def _as_path(space: ArmSpace, name: str, value: ArrayLike) -> Matrix:
    """With at least two rows."""
    path = inputs.points(name, np.atleast_2d(inputs.floats(name, value)), space.dimension)
    if not len(path):
        raise PathoptError(f"{name} has no points")
    return path if len(path) > 1 else path[[0, 0]]
