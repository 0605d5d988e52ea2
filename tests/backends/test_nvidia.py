"""What only a real GPU shows: PyTorch's streams and graphs, TF32, and sizes past 2^31."""

import functools
import itertools
import subprocess
import sys
import threading

import pytest
import torch
from infini import ops

pytestmark = [pytest.mark.needs("nvidia"), pytest.mark.needs("hardware")]


def integers(*shape, dtype=torch.float16):
    return torch.randint(-2, 3, shape, device="cuda").to(dtype)


class Job:
    """A call on strided views, which Gemm stages, and what PyTorch makes of it on the CPU."""

    def __init__(self, operator, size=64):
        self.operator = operator
        self.first, self.second, self.out = (integers(size, 2 * size)[:, ::2] for _ in range(3))

    def launch(self, **keywords):
        middle = {"add": [self.second], "gelu": ["none"], "gemm": [self.second]}
        function = getattr(ops, self.operator.name)
        index = self.operator.index
        function(
            self.first,
            *middle[self.operator.name],
            self.out,
            implementation_index=index,
            **keywords,
        )

    def assert_done(self):
        first, second = self.first.cpu().float(), self.second.cpu().float()
        expected = {
            "add": lambda: first + second,
            "gelu": lambda: torch.nn.functional.gelu(first),
            "gemm": lambda: first @ second,
        }[self.operator.name]()
        torch.testing.assert_close(self.out.cpu(), expected.half(), rtol=1e-3, atol=0)


@pytest.mark.parametrize("explicit", [False, True], ids=["current", "given"])
def test_work_goes_on_a_side_stream(operator, explicit):
    job, side = Job(operator), torch.cuda.Stream()
    later = integers(64, 64)
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        job.launch()
        # On any other stream, the call would overtake the copy.
        torch.cuda._sleep(100_000_000)
        job.first.copy_(later)
        if not explicit:
            job.launch()
    if explicit:
        job.launch(stream=side.cuda_stream)
    assert not side.query(), "the call waited for the stream"
    torch.cuda.synchronize()
    job.assert_done()


def test_stream_0_is_the_default_stream_not_the_current_one(operator):
    job, side = Job(operator), torch.cuda.Stream()
    job.launch()
    job.out.zero_()
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        torch.cuda._sleep(1_000_000_000)
        job.launch(stream=0)
    job.assert_done()
    assert not side.query()
    torch.cuda.synchronize()


def test_a_graph_replays_after_a_larger_call_and_a_cleared_cache(operator):
    job, graph, stream = Job(operator), torch.cuda.CUDAGraph(), torch.cuda.Stream()
    job.launch()
    with torch.cuda.graph(graph, stream=stream):
        job.launch()
    larger = Job(operator, 3000)
    torch.cuda.synchronize()
    larger.launch(stream=stream.cuda_stream)
    ops.Gemm.clear_cache()
    job.first.copy_(integers(64, 64))
    graph.replay()
    job.assert_done()


@pytest.mark.parametrize("index", [0, 1])
@pytest.mark.parametrize("imports", ["torch, infini.ops", "infini.ops, torch"])
def test_the_very_first_call_can_be_captured(imports, index):
    program = f"""
import {imports}
a, y = torch.ones(64, 64, device="cuda"), torch.zeros(64, 64, device="cuda")
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    infini.ops.gemm(a, a, a[:, :1], y=y, implementation_index={index})
assert (y == 0).all()
graph.replay()
assert (y == a @ a + 1).all() and (y == 65).all()
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=120)


def test_threads_on_their_own_and_on_shared_streams(operator):
    jobs = [Job(operator, size) for size in (32, 48, 64, 80)]
    streams = [torch.cuda.Stream(), torch.cuda.Stream()] * 2
    torch.cuda.synchronize()

    def repeat(job, stream):
        for _ in range(200):
            job.launch(stream=stream.cuda_stream)

    threads = [
        threading.Thread(target=repeat, args=pair) for pair in zip(jobs, streams, strict=True)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    torch.cuda.synchronize()
    for job in jobs:
        job.assert_done()


def test_host_and_device_tensors_do_not_mix():
    x = torch.ones(4)
    with pytest.raises(ValueError, match="other is on nvidia:0; expected cpu:0"):
        ops.add(x, x.cuda(), x)


def test_any_dlpack_producer_works():
    class Foreign:
        def __init__(self, tensor):
            self.__dlpack__, self.__dlpack_device__ = tensor.__dlpack__, tensor.__dlpack_device__

    x, out = integers(100), integers(100)
    ops.add(Foreign(x), Foreign(x), Foreign(out))
    assert torch.equal(out, 2 * x)


@pytest.mark.parametrize("index", [0, 1])
def test_tf32_is_opt_in(index):
    a = torch.full((512, 512), 1 + 2**-15, device="cuda")
    identity, y = torch.eye(512, device="cuda"), torch.empty_like(a)
    ops.gemm(a, identity, y, implementation_index=index)
    assert torch.equal(y, a)
    ops.set_allow_tf32(True)
    try:
        ops.gemm(a, identity, y, implementation_index=index)
    finally:
        ops.set_allow_tf32(False)
    assert (y == 1).all() == (torch.cuda.get_device_capability() >= (8, 0))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
@pytest.mark.parametrize(("m", "n"), [(1, 1), (1, 64), (16, 16), (8, 1024), (64, 128)])
def test_a_split_sum_stays_in_float32(gemm, dtype, m, n):
    """Long sums are split among blocks. Here the parts are large and cancel."""
    k = 65536
    a, b = torch.ones(m, k, device="cuda", dtype=dtype), integers(k, n, dtype=dtype)
    b[: k // 2] += 8
    b[k // 2 :] -= 8
    bias, y = integers(n, dtype=dtype), torch.empty(m, n, device="cuda", dtype=dtype)
    for c in (None, bias):
        ops.gemm(a, b, c, y=y, implementation_index=gemm.index)
        exact = b.cpu().double().sum(0) + (0 if c is None else c.cpu().double())
        assert torch.equal(y.cpu(), exact.to(dtype).expand(m, n))


@pytest.mark.parametrize("c_is", ["a bias", "a column", "whole", "y"])
def test_every_kernel_that_is_chosen_rounds_once(gemm, c_is):
    """The library picks among many by size and alignment. 256 + 1 is not a bfloat16."""
    sizes = [1, 3, 16, 130, 1024], [2, 8, 70, 1024, 4096], [2, 64, 1001, 4096], [False, True]
    for m, n, k, trans_b in itertools.product(*sizes):
        full = functools.partial(torch.full, device="cuda", dtype=torch.bfloat16)
        a, b, y = full((m, k), 0), full((n, k) if trans_b else (k, n), 1), full((m, n), -256)
        a[:, 0], a[:, -1] = 256, 1
        c = y if c_is == "y" else full({"a bias": (n,), "a column": (m, 1)}.get(c_is, (m, n)), -256)
        ops.gemm(a, b, c, trans_b=trans_b, y=y, implementation_index=gemm.index)
        assert (y == 1).all(), (m, n, k, trans_b)


def test_more_batches_than_one_call_takes(gemm):
    a, b = integers(70_000, 2, 3), integers(70_000, 3, 2)
    y = integers(70_000, 2, 2)
    ops.gemm(a, b, y, implementation_index=gemm.index)
    assert torch.equal(y.cpu().float(), a.cpu().float() @ b.cpu().float())


@pytest.mark.big
@pytest.mark.parametrize("width", [65536, 65537], ids=["packs", "single"])
def test_elements_past_2_to_the_32(width):
    row = integers(width, dtype=torch.int8)
    column = integers(65540, 1, dtype=torch.int8)
    out = torch.empty(65540, width, device="cuda", dtype=torch.int8)
    ops.add(row, column, out)
    ops.add(out, out, out)
    assert torch.equal(out, 2 * (row + column))


@pytest.mark.big
def test_a_product_past_2_to_the_31(gemm):
    a, b, c = integers(65544, 8), integers(8, 32768), integers(65544, 1)
    y = torch.empty(65544, 32768, device="cuda", dtype=torch.float16)
    ops.gemm(a, b, c, y=y, implementation_index=gemm.index)
    for rows in (slice(0, 8), slice(65532, None)):
        expected = a[rows].cpu().float() @ b.cpu().float() + c[rows].cpu()
        assert torch.equal(y[rows].cpu().float(), expected)


CAPTURED_PROMPTS = """
import torch
from infini import ops
q, k, v = torch.randn(3, 256, 2, 64, device="cuda", dtype=torch.float16)
starts = torch.zeros(4, dtype=torch.int32, device="cuda")
out, expected = torch.zeros(2, *q.shape).to(q)
def attend(out, index):
    ops.flash_attn_varlen_func(q, k, v, starts, starts, 200, 200, out, implementation_index=index)
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    attend(out, 2)
ops.FlashAttnVarlenFunc.clear_cache()
for ends in ([0, 200, 200, 256], [0, 1, 30, 99], [0, 0, 0, 0]):
    starts.copy_(torch.tensor(ends))
    graph.replay()
    attend(expected, 0)
    torch.testing.assert_close(out, expected, rtol=0, atol=2**-9 * v.abs().max().item())
assert not torch.equal(out, expected), "the shared kernel did all the work"
"""


@pytest.mark.needs("cudnn")
def test_cudnn_is_planned_in_a_capture_and_replayed_with_new_lengths():
    subprocess.run([sys.executable, "-c", CAPTURED_PROMPTS], check=True, timeout=300)
