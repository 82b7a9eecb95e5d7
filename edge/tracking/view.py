"""One frame's skin, at the resolution that tracking works at."""

from edge.frame import require_video_size
from edge.kernels.blobs import Blobs
from edge.kernels.grid import Grid

CELLS_ACROSS = 160


class View:
    """The grid and its blobs for frames of one size, so that any size costs about the same."""

    def __init__(self, width: int, height: int) -> None:
        require_video_size(width, height)
        step = -(-max(width, height) // CELLS_ACROSS)
        step += step > 1 and step & 1  # an even step falls on chroma samples
        self.grid = Grid(width, height, min(step, width, height))
        self.blobs = Blobs(self.grid)
        #: Smaller blobs are noise.
        self.least_area = max(self.grid.mask.size // 1000, 1)

    def label(self) -> None:
        """Find the blobs of the grid's mask."""
        self.blobs.despeckle()
        self.blobs.label()
