import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from pathopt import PathoptError
from pathopt.cspaces import CircleSpace
from pathopt.plot import plot_space

from judges import BOX


def test_a_disc_is_drawn_to_scale():
    figure = Figure(figsize=(2, 2), dpi=100)
    plot_space(figure.add_axes((0, 0, 1, 1)), CircleSpace([(5, 5)], 3, bounds=BOX)).axis("off")
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    shaded = np.asarray(canvas.buffer_rgba())[..., 0] < 220
    assert shaded.mean() == pytest.approx(np.pi * 9 / 100, rel=0.03)


def test_three_dimensions_are_refused():
    with pytest.raises(PathoptError, match="2 dimensions"):
        plot_space(Figure().subplots(), CircleSpace([], [], bounds=[(0, 1)] * 3))
