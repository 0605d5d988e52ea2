"""The life of a device's error flag. Each operator's own tests show what raises it."""

import contextlib
import dataclasses

import numpy as np
import pytest
from harness import devices
from harness.runners import flagged
from infini import ops

pytestmark = pytest.mark.needs("standin")


class Lookup:
    """An embedding of one token in a table of two rows, resident on one device."""

    def __init__(self, embedding, token, index=0):
        self.standin = embedding.device.standin
        self.token, self.table, self.out = (
            devices.RawTensor(
                self.standin.allocate(8, index),
                shape,
                (1,) * len(shape),
                dtype,
                embedding.device.platform,
                index,
            )
            for shape, dtype in [((1,), "int64"), ((2, 1), "float32"), ((1, 1), "float32")]
        )
        self.standin.upload(self.table.address, np.float32([5, 7]).view(np.uint8))
        self.choose(token)

    def choose(self, token):
        self.standin.upload(self.token.address, np.int64([token]).view(np.uint8))

    def launch(self, stream=0):
        ops.embedding(self.token, self.table, self.out, stream=stream)

    def result(self, stream=0):
        self.standin.synchronize(stream, self.out.index)
        assert self.standin.take_violations() == []
        return self.standin.download(self.out.address, 4).view("float32")[0]


@pytest.fixture
def embedding_on_device(embedding):
    if embedding.device.platform == "cpu" or embedding.provider != "native":
        pytest.skip("a stand-in runs only our own kernels")
    return embedding


def test_the_host_reads_it_once_the_work_has_run_and_never_waits(embedding_on_device):
    bad, good = Lookup(embedding_on_device, 2), Lookup(embedding_on_device, 1)
    bad.launch()
    good.launch()
    calls = good.standin.calls()
    ops.check_device_errors()
    assert good.standin.calls() == calls
    assert (bad.result(), good.result()) == (0, 7)
    with pytest.raises(ValueError, match=r"^an earlier call on \w+:0 met a token out of range"):
        ops.check_device_errors()
    ops.check_device_errors()


def test_the_next_call_on_that_device_raises_it_and_writes_nothing(embedding_on_device):
    bad, elsewhere = Lookup(embedding_on_device, -1, index=1), Lookup(embedding_on_device, 0)
    bad.launch()
    assert bad.result() == 0
    elsewhere.launch()
    assert elsewhere.result() == 5
    with pytest.raises(ValueError, match=r"^copy: an earlier call on \w+:1 met a token"):
        ops.copy(dataclasses.replace(bad.table, shape=(1, 1)), False, bad.out)
    assert bad.result() == 0
    bad.choose(1)
    bad.launch()
    assert bad.result() == 7


def test_each_bad_replay_of_a_graph_raises_it(embedding_on_device):
    lookup = Lookup(embedding_on_device, 0)
    standin, stream = lookup.standin, lookup.standin.create_stream()
    standin.begin_capture(stream)
    lookup.launch(stream)
    graph = standin.end_capture(stream)
    for token, expected in [(9, 0), (1, 7), (9, 0)]:
        lookup.choose(token)
        standin.replay(graph, stream)
        assert lookup.result(stream) == expected
        with contextlib.nullcontext() if expected else flagged("a token out of range"):
            ops.check_device_errors()
