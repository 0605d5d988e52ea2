"""A trace would lack a call of `infini.ops`, so that is refused."""

import infini.ops.torch  # noqa: F401
import pytest
import torch
from harness import marks
from infini import ops
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils.flop_counter import FlopCounterMode

pytestmark = [*marks.ON_CPU_KERNELS, pytest.mark.filterwarnings("ignore:.*torch.jit.*")]

X = torch.tensor([-1.0, 2.0])


class Subclass(torch.Tensor):
    pass


class Direct(torch.nn.Module):
    def forward(self, x):
        ops.relu(x, out := torch.empty_like(x))
        return out


class Registered(torch.nn.Module):
    def forward(self, x):
        return torch.ops.infini.relu(x)


def jit_trace(model, x):
    """What `torch.jit.trace` does, in the versions that have it."""
    return torch._C._create_function_from_trace("f", model, (x,), lambda _: "", True, False, [])


TRACERS = {
    "jit": lambda model: jit_trace(model, X),
    "jit of a subclass": lambda model: jit_trace(model, X.as_subclass(Subclass)),
    "symbolic_trace": torch.fx.symbolic_trace,
    "make_fx": lambda model: make_fx(model)(X),
    "make_fx before dispatch": lambda model: make_fx(model, pre_dispatch=True)(X),
    "export": lambda model: torch.export.export(model, (X,), strict=False).module(),
}


@pytest.mark.parametrize("tracer", TRACERS)
def test_the_refusal_names_the_way_that_works(tracer):
    with pytest.raises(ValueError, match=r"relu: input: PyTorch is tracing.*torch\.ops\.infini"):
        TRACERS[tracer](Direct())
    assert TRACERS[tracer](Registered())(-X).tolist() == [1, 0]
    assert Direct()(X).tolist() == [0, 2]


def test_a_mode_that_only_watches_is_no_trace():
    with FlopCounterMode(display=False):
        assert Direct()(X).tolist() == [0, 2]


def test_compile_runs_the_call_between_its_graphs():
    compiled = torch.compile(Direct(), backend="eager")
    with pytest.warns(UserWarning, match="relu"):
        assert [compiled(x).tolist() for x in (X, -X)] == [[0, 2], [1, 0]]
