"""What the tests of row-wise operators share."""

import numpy as np

from harness import arrays, elementwise

# Each side of a vector, a bundle and a block of sums, on every instruction set.
WIDTHS = [1, 2, 3, 7, 15, 16, 17, 31, 33, 63, 64, 65, 127, 200, 513, 2049, 4100]


def assert_same_on_any_threads(runner, *arguments, out):
    def call():
        fresh = arrays.blank(out.shape, out.dtype)
        runner(*arguments, fresh)
        return fresh

    results = elementwise.on_each_number_of_threads(call)
    assert len({result.tobytes() for result in results}) == 1 or runner.provider != "native"
    out[...] = results[-1]


def assert_rows_are_independent(compute, count):
    """`compute(rows)` returns a list of arrays, for that selection of `count` rows."""
    everything = np.arange(count)
    whole, *others = elementwise.on_each_number_of_threads(lambda: compute(everything))
    cases = [(everything, results) for results in others]
    cases += [(some, compute(some)) for some in (everything[::-3], everything[-1:], everything[:1])]
    for some, results in cases:
        for result, expected in zip(results, whole, strict=True):
            elementwise.assert_same_bits(result, expected[some])
