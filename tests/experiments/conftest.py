import pytest
from matplotlib.figure import Figure
from PIL import Image


@pytest.fixture(autouse=True)
def _blank_figures(request, monkeypatch):
    """Laying out and rendering figures is a third of a tiny run, so only the slow tests do it."""
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setattr(Figure, "savefig", lambda _, file, format: Image.new("L", (1, 1)).save(file, format))
