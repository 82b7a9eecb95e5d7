"""A number that tells one picture from another."""

from edge.kernels.source.language import I64, export, i64, plus, pointer, times, u8
from edge.kernels.source.reading import COLUMN_STRIDE, FIRST_PLANE, HEIGHT, ROW_STRIDE, WIDTH

ROWS = 4
COLUMNS = 160  # at least, if the frame has as many
BLACK_LEVEL = 16  # at or beyond these two, video may be clipped, and so free of noise
WHITE_LEVEL = 235
MIXER = 0x2545F4914F6CDD1D  # large and odd, so that every pixel changes the result


@export
def fingerprint(frame: I64) -> int:
    """Twice a hash of some pixels of the first plane, plus 1 if any of them is not clipped."""
    width, height = frame[WIDTH], frame[HEIGHT]
    down, across = max(height // ROWS, 1), max(width // COLUMNS, 1)
    digest, unclipped, stride = i64(0), 0, across * frame[FIRST_PLANE + COLUMN_STRIDE]
    y = height // (2 * ROWS)
    while y < height:
        row = pointer(u8, frame[FIRST_PLANE] + y * frame[FIRST_PLANE + ROW_STRIDE])
        for column in range((width + across - 1) // across):
            level = row[column * stride]
            digest = times(plus(digest, level), MIXER)
            unclipped |= BLACK_LEVEL < level < WHITE_LEVEL
        y += down
    return plus(times(digest, 2), unclipped)
