import numpy as np

from edge.frame import Frame
from edge.kernels.grid import Grid
from edge.kernels.probability import ProbabilityMap
from edge.skin.context import Context
from tests.support.stills import limb


def test_a_bound_network_answers_for_what_its_grid_holds_now():
    context, grid = Context(), Grid(96, 64)
    bound, answers = context.bind(ProbabilityMap(grid, context.table.levels)), []
    for colour in (200, 140, 110), (60, 140, 70):
        frame = Frame.from_rgb(limb(colour, size=(96, 64))[0])
        grid.read(frame)
        answers.append(bound.run().copy())
        assert (answers[-1] == context.bind(ProbabilityMap(Grid.of(frame), context.table.levels)).run()).all()
    assert not np.array_equal(*answers)


def test_a_mask_owes_nothing_to_the_picture_before_it():
    context, arm = Context(), Frame.from_rgb(limb()[0])
    first = context.mask(arm)
    assert not context.mask(Frame.from_rgb(limb((60, 140, 70))[0])).any()
    assert first.any()
    assert np.array_equal(context.mask(arm), first)
