"""Runs a block's stock code on symbols, through all its children, and notes the kernels."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import torch
from infini.ops.torch import attention, patches
from infini.ops.torch.layers import Activation, Norm, Projection, fusable
from infini.ops.torch.probes import twin_of
from infini.ops.torch.proxies import Child, Config
from infini.ops.torch.replacement import (
    ATTRIBUTE,
    COMMON_ATTRIBUTES,
    FORWARD_OF,
    replacement_of,
    settings_of,
)
from infini.ops.torch.symbols import (
    CONSTANTS,
    PRIMES,
    Buffer,
    Opaque,
    Unknown,
    Untraceable,
    Value,
    factors_in,
    formulas,
    refuse,
    spell,
)
from torch import Tensor, nn

ACTIVATION = "<activation>"


@dataclasses.dataclass
class Step:
    source: str
    out: Buffer | None = None
    """What must be allocated for it."""
    spares: tuple[Value, ...] = ()
    """The operands that could serve as `out`, if nothing reads them later."""
    activation: str | None = None
    """If it is one that a product can apply."""
    is_copy: bool = False


class Trace:
    """Its sources may use the block as `module`, the input as `x`, and the names of `constants`."""

    def __init__(self, root: nn.Module, device: str, dtype: torch.dtype) -> None:
        self.root, self.device, self.dtype = root, device, dtype
        self.steps: list[Step] = []
        self.constants: dict[str, object] = {}
        self.facts: list[str] = []
        """Unless they hold, the block needs another trace."""
        self.preparations: list[str] = []
        """They may decline a call, and so come before the steps."""
        self.parts: list[nn.Module] = []
        """The modules that are not called."""
        self.originals: dict[patches.Place, object] = {}
        self.weights: list[tuple[nn.Module, str, Any]] = []

    def close(self) -> None:
        """Symbols refer to their trace, and that cycle would keep the block alive."""
        vars(self).clear()

    def name(self, value: object) -> str:
        if value is self.root:  # To hold it would be a cycle.
            return "module"
        self.constants[name := f"c{len(self.constants)}"] = value
        return name

    def rely_on(self, originals: patches.Originals) -> None:
        if not patches.are_in_place(originals):
            self.facts.append(f"not are_in_place({self.name(originals)})")
            raise Untraceable
        self.originals.update({(owner, name): value for owner, name, value in originals})

    def new(self, shape: Any, like: Value | None = None) -> Value:
        layout = torch.empty(shape, dtype=self.dtype, device="meta")
        if like is not None and like.layout.numel() == like.buffer.layout.numel():
            layout = layout.as_strided(shape, like.layout.stride())
        return Value(self, Buffer(f"buffer_{len(self.steps)}", layout), layout)

    def map(self, function: str, *args: Any, **details: Any) -> Value:
        """`function(*args, out)`, where `out` has the first's shape and may be an operand."""
        out = self.new(args[0].layout.shape, like=args[0])
        values = [one for one in args if type(one) is Value]
        spares = tuple(
            one
            for one in values
            if (one.layout.stride(), one.layout.numel())
            == (out.layout.stride(), one.buffer.layout.numel())
            and sum(other.buffer is one.buffer for other in values) == 1
        )
        self.steps.append(Step(f"{function}({spell(*args, out)})", out.buffer, spares, **details))
        return out

    def combine(self, operator: str, value: Value, other: Any) -> Value:
        if type(other) is Unknown and other.kind is Tensor:
            self.preparations.append(f"require_like({other!r}, x, {formulas(value.layout.shape)})")
        elif type(other) not in (int, float) and other.layout.shape != value.layout.shape:
            raise Untraceable
        return self.map(f"ops.{operator}", value, other)

    def weight(self, module: nn.Module, name: str) -> Any:
        if not hasattr(module, name):
            return None
        self.weights.append((module, name, getattr(module._parameters[name], "shape", None)))
        return Unknown(self, f"weights[{len(self.weights) - 1}]")

    def run(self, module: nn.Module, stock: Any, forward: Any, /, *args: Any, **kwargs: Any) -> Any:
        """`forward`, on a twin whose children are traced in their turn."""
        twin = twin_of(module, stock, dict.fromkeys(module._parameters, Opaque()))  # type: ignore[arg-type]
        constants: dict[str, Any] = {"training": module.training}
        for name, value in settings_of(module).items():
            if name == "training" or (name.startswith("_") and not callable(value)):
                continue
            if type(value) in CONSTANTS:
                constants[name] = value
            else:
                vars(twin)[name] = Config(self, module) if name == "config" else Opaque()
        twin._buffers.update(dict.fromkeys(module._buffers, Opaque()))
        twin._modules.update(
            {
                name: None if child is None else Child(self, child)
                for name, child in module._modules.items()
            }
        )
        self.assume(module, constants)
        # A new attribute may hide a method, or be one that the code looks for.
        names, common = (
            self.name(vars(module).keys() - COMMON_ATTRIBUTES),
            self.name(COMMON_ATTRIBUTES),
        )
        self.facts.append(f"{self.name(module)}.__dict__.keys() - {common} == {names}")
        self.facts.append(f"{self.name(module)}._modules == {self.name(dict(module._modules))}")
        # In training, code may draw lots.
        if module.training and stock.forward is not nn.Sequential.forward:
            raise Untraceable
        return forward(twin, *args, **kwargs)

    def assume(self, module: Any, settings: dict[str, Any]) -> None:
        if settings:
            self.facts.append(
                f"{self.name(settings.items())} <= {self.name(module)}.__dict__.items()"
            )

    def call(self, module: Any, /, *args: Any, **kwargs: Any) -> Any:
        cls: Any = type(module)
        replacement = replacement_of(module)
        self.facts.append(f"type({self.name(module)}) is {self.name(cls)}")
        self.parts.append(module)
        if cls in (nn.Dropout, nn.Identity):
            self.assume(
                module,
                {name: vars(module)[name] for name in ("training", "p") if name in vars(module)},
            )
            self.rely_on(patches.originals_of(cls))
            return refuse() if module.training and getattr(module, "p", 0) else args[0]
        if replacement is None or (self.device, self.dtype) not in replacement.supported:
            raise Untraceable
        self.assume(module, {ATTRIBUTE: replacement})
        self.rely_on((*replacement.originals, (cls, "forward", FORWARD_OF[cls])))
        self.facts += [
            f"({name!r} in {self.name(module)}.__dict__) is {name in vars(module)}"
            for name in replacement.helpers
        ]
        if not replacement.holds_for(module):  # Its settings have changed.
            raise Untraceable
        self.assume(module, replacement.assumed)
        if type(replacement) not in (Activation, Norm, Projection):
            return replacement.record(self, module, *args, **kwargs)  # type: ignore[attr-defined]
        (x,) = args if not kwargs and type(args[0]) is Value else refuse()
        return self.apply(replacement, module, x)

    def apply(self, layer: Any, module: Any, x: Value) -> Any:
        function, (*lead, width) = self.name(layer.apply), x.layout.shape
        if type(layer) is Activation:
            out = self.map(function, x, activation=fusable(layer))
            return x.overwritten_by(out) if layer.in_place else out
        weights = self.weight(module, "weight"), self.weight(module, "bias")
        if type(layer) is Norm:
            return self.map(function, x, *weights) if layer.width == (width,) else refuse()
        inputs, outputs = module._parameters["weight"].shape[:: -1 if layer.is_transposed else 1]
        if inputs != width or factors_in(outputs):
            raise Untraceable
        out = self.new((*lead, outputs))
        self.steps.append(
            Step(f"{function}({spell(x, *weights)}, {ACTIVATION}, {out!r})", out.buffer)
        )
        return out

    def rotate(self, rotation: Any, q: Value, k: Value, cos: Any, sin: Any) -> tuple[Value, ...]:
        batch, _, length, size = q.layout.shape
        self.rely_on(rotation.originals)
        angles = f"angles_{len(self.preparations)}"
        if type(cos) is not Unknown or type(sin) is not Unknown:
            raise Untraceable
        self.preparations.append(
            f"{angles} = angles_for({spell(cos, sin)}, x, *{formulas((batch, length, size))})"
        )
        rows = [one.transpose(1, 2) for one in (q, k)]
        flat = [one.view(batch, length, -1) if one.layout.is_contiguous() else one for one in rows]
        copies = [self.map("ops.copy", one, False, is_copy=True) for one in flat]
        arguments = f"{angles}[1], {spell(*copies)}, {angles}[0], {size}, {rotation.is_neox}"
        self.steps.append(Step(f"ops.rotary_embedding({arguments})"))
        return tuple(one.view(batch, length, -1, size).transpose(1, 2) for one in copies)

    def update_cache(self, cache: Unknown, key: Value, value: Value, args: Any, kwargs: Any) -> Any:
        key.buffer.is_private = value.buffer.is_private = False
        name, call = f"buffer_{len(self.steps)}", spell(key, value, *args, **kwargs)
        self.steps.append(Step(f"has_effects = True; {name} = {cache!r}.update({call})"))
        return Unknown(self, f"{name}[0]", Tensor, key), Unknown(self, f"{name}[1]", Tensor, value)

    def attend(self, tensors: Any, causal: str, scale: float | None, otherwise: str) -> Value:
        """Gives [batch, heads, length, size], as the source `otherwise` does if we refuse."""
        q, _, v, _ = tensors
        batch, heads, length, _ = q.layout.shape
        size = (v if type(v) is Value else v.like).layout.shape[3]
        out: Value = (
            self.new((batch, length, heads * size)).view(batch, length, heads, size).transpose(1, 2)
        )
        source = f"{out!r}.copy_({otherwise})"
        if (self.device, self.dtype) in attention.SUPPORTED:
            call = f"attend_into({spell(*tensors)}, {causal}, {spell(scale, out)})"
            source = f"if not {call}: {source}"
        self.steps.append(Step(source, out.buffer))
        return out

    def attend_as_pytorch(
        self,
        q: Value,
        k: Any,
        v: Any,
        attn_mask: Any = None,
        dropout_p: float = 0.0,
        is_causal: bool = False,
        **options: Any,
    ) -> Value:
        heads = (k if type(k) is Value else k.like).layout.shape[1]
        if dropout_p or not (options.get("enable_gqa") or heads == q.layout.shape[1]):
            raise Untraceable
        arguments = spell(q, k, v, attn_mask, 0.0, is_causal, **options)
        call = f"functional.scaled_dot_product_attention({arguments})"
        return self.attend((q, k, v, attn_mask), spell(is_causal), options.get("scale"), call)

    def attend_as_transformers(
        self, function: attention.Function, module: Any, twin: Any, /, *tensors: Any, **options: Any
    ) -> tuple[Value, None]:
        self.rely_on(function.originals)
        unusual = (*function.foreign, "position_bias", "read_index", "dropout")
        if any(options.get(name) for name in unusual if name != "scaling"):
            raise Untraceable
        q, _, _, mask = tensors
        is_causal = options.get("is_causal")
        is_causal = getattr(twin, "is_causal", True) if is_causal is None else is_causal
        causal = (
            f"{formulas(q.layout.shape[2:3])}[0] > 1" if mask is None and is_causal else "False"
        )
        call = f"{self.name(function)}({self.name(module)}, {spell(*tensors, **options)})[0]"
        out = self.attend(tensors, causal, options.get("scaling"), f"{call}.transpose(1, 2)")
        return out.transpose(1, 2), None


def start(trace: Trace, shape: Sequence[int], args: Any, kwargs: Any) -> tuple[Any, Any]:
    """Symbols for a call's arguments, of which the first is the input."""
    *leading, width = shape
    if len(leading) > len(PRIMES) or factors_in(width):
        raise Untraceable
    sizes = (1 if size == 1 else prime for size, prime in zip(leading, PRIMES, strict=False))
    layout = torch.empty((*sizes, width), dtype=trace.dtype, device="meta")
    sources = [*(f"args[{i}]" for i in range(len(args))), *(f"kwargs[{name!r}]" for name in kwargs)]
    symbols = [
        value if value is None or type(value) is bool else Unknown(trace, source, type(value))
        for source, value in zip(sources, (*args, *kwargs.values()), strict=True)
    ]
    symbols[0] = Value(trace, Buffer("x", layout, is_private=False), layout)  # type: ignore[call-overload]
    return symbols[: len(args)], dict(zip(kwargs, symbols[len(args) :], strict=True))
