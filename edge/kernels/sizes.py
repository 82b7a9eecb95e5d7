"""Sizes that a kernel and its wrapper must agree on. The kernel sizes its buffers by them, and the wrapper checks."""

MAX_MODELS = 8  # past colour models that can be mixed; `SkinModel` mixes 3
MAX_CLASSES = 16  # clusters of one histogram; `main_colours` tries up to 7
MAX_WINDOW_SIDE = 256  # cells across a window; the widest has 160
MAX_GLANCE_SIDE = 80  # cells across a glance
NEW = 255  # the level of news in a cell that has just changed
ENTERED = 50  # and in one that a pan has just brought into the frame
STENCIL_MARGIN = 5  # cells round a stencil's blob: it can be found four cells from where it was expected
PATCH = 4  # cells across the patch that shares one answer of the context network
PATCH_OUTPUTS = 8  # bytes of that answer. Five are used, but onnxruntime's fast convolutions need a multiple of 4.
BRIGHTNESS, RED_OVER_GREEN, GREEN_OVER_BLUE, SCORE, PRESENCE = range(5)  # a rule's three slopes, and two logits
OUTPUT_UNIT = 8  # steps of such a byte to 1, from 128 for 0
DIM = 24  # levels added to a patch's brightness, so that its rule does not amplify the noise near black
MAX_SIDE = 48  # pixels across a crop; the largest network reads 40
TEMPLATE_SIDE = 18  # pixels across a template: 16 that are matched, and a border for the gradient
LOOKS_SIZE = 64  # numbers for a face's looks
LOOKS_ONE = 1 << 14  # their length
RG_BINS = 50  # along each axis of the rg histogram, as in Bergasa's eqs. 8 and 9
RG_BITS = 10  # fractional bits of r and g: few enough that a chunk's sum of squares fits 32 bits
SPDH_BINS = 64  # of Zhang's histogram of probabilities, which the paper leaves open
VALLEY_FEATURES = 13  # t1 to t13 of Zhang's section 2.3
# The planes of a stencil's memory, after three of its template's colours: 255 on the blob; 1 on it and next to it; two
# for working; and by how much the template's green differs from cell to cell.
OUTLINE, REACH, MARKED, SPARE, TEXTURE, STENCIL_PLANES = range(3, 9)
