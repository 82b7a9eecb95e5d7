"""One frame's skin, at the resolution that tracking works at."""

from edge.frame import require_video_size
from edge.kernels.blobs import Blobs
from edge.kernels.grid import Grid
from edge.kernels.oval import Oval
from edge.tracking.search import SearchWindows


class Workspace:
    """The working memory for frames of one size. Any size gives about as many cells, and so costs about the same."""

    def __init__(self, width: int, height: int, cells_across: int) -> None:
        require_video_size(width, height)
        step = -(-max(width, height) // cells_across)
        if step > 1 and step % 2:  # an even step falls on chroma samples
            step += 1
        self.grid = grid = Grid(width, height, min(step, width, height))
        self.blobs, self.oval, self.windows = Blobs(grid), Oval(grid), SearchWindows(width, height, grid.step)
