"""Sizes that a kernel and its wrapper must agree on. The kernel sizes its buffers by them, and the wrapper checks."""

MAX_MODELS = 8  # past colour models that can be mixed; `SkinModel` mixes 3
MAX_CLASSES = 16  # clusters of one histogram; `main_colours` tries up to 7
MAX_LISTED_BLOBS = 16  # blobs in a sample, which is the limit of tracking.blobs
MAX_SIDE = 48  # pixels across a crop; the largest network reads 32
TEMPLATE_SIDE = 18  # pixels across a template: 16 that are matched, and a border for the gradient
RG_BINS = 50  # along each axis of the rg histogram, as in Bergasa's eqs. 8 and 9
RG_BITS = 10  # fractional bits of r and g: few enough that a chunk's sum of squares fits 32 bits
SPDH_BINS = 64  # of Zhang's histogram of probabilities, which the paper leaves open
VALLEY_FEATURES = 13  # t1 to t13 of Zhang's section 2.3
