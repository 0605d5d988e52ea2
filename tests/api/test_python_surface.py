"""The Python surface around the operators."""

import json
import os
import pathlib
import pickle
import subprocess
import sys

import numpy as np
import pytest
from harness import programs
from infini import ops

pytestmark = pytest.mark.needs("cpu")

A, B = np.array([[1.0, 2], [3, 4]]), np.array([[0.0, 1], [1, 0]])


@pytest.mark.smoke
def test_keywords():
    y = np.empty((2, 2))
    ops.gemm(y=y, b=B, a=A, stream=0, implementation_index=None)
    np.testing.assert_array_equal(y, A @ B)
    ops.gemm(A, B, alpha=np.float32(2), trans_a=np.True_, trans_b=np.int8(0), y=y)
    np.testing.assert_array_equal(y, 2 * A.T @ B)
    ops.add(input=A, other=B, alpha=3, out=y)
    np.testing.assert_array_equal(y, A + 3 * B)
    ops.gelu(input=A + 10, approximate="none", out=y)
    np.testing.assert_allclose(y, A + 10, rtol=1e-13)


def test_keywords_made_at_run_time():
    y = np.empty((2, 2))
    ops.gemm(A, B, **{"_".join(["trans", "a"]): True, "".join(["str", "eam"]): 0}, y=y)
    np.testing.assert_array_equal(y, A.T @ B)


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        ((A, B), {}, r"gemm\(a, b, y\): missing y\n"),
        ((A, B, A, A), {}, r"y\): 1 too many by position\n  gemm\(a, b, c=None, .*\): missing y"),
        ((A,), {"alpha": 2}, r"gemm\(a, b, y\): missing b, y\n"),
        ((A, B), {"a": A, "y": A}, "given by position and by name: a"),
        ((A, B), {"out": A}, "unexpected keyword 'out'"),
    ],
)
def test_arguments_that_match_no_overload(arguments, keywords, message):
    with pytest.raises(TypeError, match=f"(?s)^gemm: .*{message}"):
        ops.gemm(*arguments, **keywords)


def test_functions_are_plain_functions():
    assert (ops.gemm.__name__, ops.gemm.__qualname__) == ("gemm", "gemm")
    assert ops.gemm.__doc__.startswith("gemm(a: Tensor, b: Tensor")
    assert pickle.loads(pickle.dumps(ops.gemm)) is ops.gemm


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        (
            {"implementation_index": 7},
            NotImplementedError,
            r"index 7 .* index 0 \(native\) takes it",
        ),
        ({"implementation_index": -1}, ValueError, "gemm: implementation_index: got -1"),
        ({"stream": "main"}, TypeError, "gemm: stream: got str; expected an int"),
    ],
)
def test_bad_options(keywords, error, message):
    with pytest.raises(error, match=message):
        ops.gemm(A, B, A.copy(), **keywords)


def test_an_object_keeps_its_attributes():
    y = np.zeros((2, 2))
    gemm = ops.Gemm(A, B, A, 2.0, 3.0, True, None, y)
    assert not y.any()
    assert gemm(B, A, B, None, -1.0, None, None, y) is None
    np.testing.assert_array_equal(y, 2 * B.T @ A - B)
    gemm(A, B, y)
    np.testing.assert_array_equal(y, 2 * A.T @ B)
    with pytest.raises(ValueError, match="gelu: approximate"):
        ops.Gelu(A, "fast", y)
    with pytest.raises(TypeError, match="gemm: unexpected keyword 'stream'"):
        gemm(A, B, y, stream=0)


@pytest.mark.parametrize("name", ["Add", "Gelu", "Gemm"])
def test_static_methods_and_docstrings(name):
    operator = getattr(ops, name)
    assert operator.active_implementation_indices("cpu")[0] == 0
    for device in ("mars", "thead", "no such device", ""):
        assert operator.active_implementation_indices(device) == []
    assert operator.clear_cache() is None
    assert "Computes" in getattr(ops, name.lower()).__doc__


@pytest.mark.parametrize(("value", "lines"), [("1", 2), ("yes", 2), ("0", 0), ("", 0)])
def test_trace(value, lines):
    program = "x = np.ones((1, 1)); ops.add(x, x, x); ops.gemm(x, x, x.copy())"
    trace = programs.run_python(program, INFINI_OPS_TRACE_CALLS=value).stderr.splitlines()
    expected = [
        "[INFINI_OPS_TRACE_CALLS] "
        + json.dumps({"operator_name": name, "device_type": "cpu", "implementation": 0})
        for name in ("Add", "Gemm")
    ]
    assert trace == expected[:lines]


def test_the_module_describes_the_build():
    text = programs.run(sys.executable, "-m", "infini.ops", INFINI_OPS_ISA="portable").stdout
    assert f"InfiniOps {ops.__version__}\nISA: portable" in text
    assert f"Threads: {ops.num_threads()}" in text
    assert ["gemm", "0", "native"] in [
        line.replace(",", "").split()[:3] for line in text.splitlines()
    ]


def test_the_module_ends_quietly_when_nobody_reads():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer) as closed:
        command = [sys.executable, "-m", "infini.ops"]
        assert subprocess.run(command, stdout=closed, stderr=subprocess.PIPE).stderr == b""


def test_the_isa_cap():
    for isa in ops.cpu_isas():
        assert programs.run_python("print(ops.cpu_isa())", INFINI_OPS_ISA=isa).stdout == isa + "\n"
    with pytest.raises(AssertionError, match="INFINI_OPS_ISA is 'sse9'; expected one of portable"):
        programs.run_python("ops.cpu_isa()", INFINI_OPS_ISA="sse9")


def test_the_stubs_serve_a_type_checker(tmp_path):
    (tmp_path / "user.py").write_text(
        "import numpy as np\n"
        "import infini.ops\n"
        "x = np.ones((2, 2))\n"
        "infini.ops.gemm(x, x, trans_b=True, y=x, stream=0)\n"
        "infini.ops.Add(x, x, 2.0, x)(x, x, x)\n"
        "infini.ops.gelu(x, 'tanh', [1.0])\n"
        "infini.ops.linear(x, infini.ops.PackedWeight(x, True), out=x)\n"
        "infini.ops.cat([x, x], 0, x)\n"
        "infini.ops.softmax(x, 0, np.float32, x)\n"
        "infini.ops.softmax(x, 0, x.dtype, x)\n"
        "infini.ops.fill(x, 1, x)\n"
        "infini.ops.fill(x, x, x)\n"
        "infini.ops.Gelu(x, 'tanh', x)(x, out=x)\n"
        "infini.ops.flash_attn_with_kvcache(x, x, x, cache_seqlens=5, causal=True, out=x)\n"
        "infini.ops.flash_attn_varlen_func(x, x, x, x, x, 3, 7, causal=True, out=x)\n"
    )
    site = pathlib.Path(ops.__file__).parents[2]
    command = [sys.executable, "-m", "mypy", "--strict", "user.py"]
    environment = {**os.environ, "PYTHONPATH": str(site)}
    report = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    errors = [line for line in report.stdout.splitlines() if ": error" in line]
    assert [error.split(":")[:2] for error in errors] == [["user.py", "6"]], report.stdout


def test_an_absent_device_fails_the_suite():
    with pytest.raises(AssertionError, match="device 'mars' is not built or not present"):
        programs.run(sys.executable, "-m", "pytest", __file__, "--devices", "mars")


def test_the_demo():
    text = programs.run(sys.executable, programs.ROOT / "examples/mlp.py").stdout
    error = float(text.split("error against float64:")[1].split()[0])
    assert error < 1e-5
