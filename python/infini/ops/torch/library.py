"""Registers each operator as `torch.ops.infini.NAME`, from its declaration."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import torch
from infini import ops
from infini.ops.declarations import DECLARATIONS, Declaration, Parameter
from infini.ops.torch import outputs, schemas
from infini.ops.torch.refusals import (
    Arguments,
    refuse_derivatives,
    refuse_results_from_meta,
    tensors_in,
)

LIBRARY = torch.library.Library("infini", "DEF")  # type: ignore[no-untyped-call]
# Any strides work, so a compiler need not copy an input into the layout that it had when traced.
TAGS = (torch.Tag.pt2_compliant_tag, torch.Tag.flexible_layout)
# What the operator reads off its outputs, and a form that allocates them must be told.
LENT = (
    Parameter("dtype", "attribute", "DType", False, None),
    Parameter("topk", "attribute", "int", False, None),
)


def allocate(operator: str, arguments: Arguments) -> Any:
    try:
        return outputs.RULES[operator](**arguments)
    except (IndexError, RuntimeError) as error:
        given = (f"{name} {list(tensor.shape)}" for name, tensor in tensors_in(arguments))
        # Callers may catch the type, and a compiler has its own.
        error.args = (f"{operator}: no output shape follows from [{', '.join(given)}]: {error}",)
        raise


def define(
    declaration: Declaration,
    words: Sequence[str],
    parameters: Sequence[Parameter],
    results: Sequence[str] = (),
) -> None:
    """One overload, which allocates and returns the outputs named in `results`."""
    operator = declaration.name
    name = f"{operator}.{'_'.join(words)}" if words else operator
    defaults = schemas.defaults(declaration)
    needed = list(inspect.signature(outputs.RULES[operator]).parameters) if results else []
    lacking = set(needed) - {one.name for one in parameters}
    parameters = [*parameters, *(one for one in LENT if one.name in lacking)]
    positional = [one.name for one in parameters if one.role != "output"]

    # In the order of the schema, so that an error names the first argument at fault.
    initial = dict.fromkeys(positional) | defaults

    def bind(values: Sequence[object], keywords: Arguments) -> Arguments:
        # The dispatcher leaves out the last arguments where they equal their defaults.
        return initial | dict(zip(positional, values, strict=False)) | keywords

    def kernel(run: Callable[..., None]) -> Callable[..., Any]:
        def call(*values: object, **keywords: object) -> Any:
            arguments, made = bind(values, keywords), None
            if results:
                made = allocate(operator, {key: arguments[key] for key in needed})
                arguments.update(
                    zip(results, made if isinstance(made, tuple) else [made], strict=True)
                )
            for key in lacking:
                del arguments[key]
            run(**arguments)
            return made

        return call

    def autograd_kernel(keys: Any, /, *values: object, **keywords: object) -> Any:
        refuse_derivatives(operator, bind(values, keywords))
        with torch._C._AutoDispatchBelowAutograd():
            return overload.redispatch(keys & torch._C._after_autograd_keyset, *values, **keywords)

    tags = (*TAGS, torch.Tag.nondeterministic_seeded) if operator in outputs.RANDOM else TAGS
    LIBRARY.define(schemas.schema(name, parameters, defaults, len(results)), tags=tags)  # type: ignore[no-untyped-call]
    overload = getattr(getattr(torch.ops.infini, operator), "_".join(words) or "default")
    LIBRARY.impl(name, kernel(getattr(ops, operator)), "CompositeExplicitAutograd")  # type: ignore[no-untyped-call]
    if operator not in outputs.INDICES:
        LIBRARY.impl(name, autograd_kernel, "Autograd", with_keyset=True)  # type: ignore[no-untyped-call]
    fake = kernel(lambda **arguments: refuse_results_from_meta(declaration, arguments))
    torch.library.register_fake(f"infini::{name}", fake, lib=LIBRARY)


def register() -> None:
    for declaration in DECLARATIONS.values():
        for words, parameters in schemas.variants(declaration).items():
            given = [one for one in parameters if one.role != "output"]
            results = [
                one.name for one in parameters if one.role == "output" and not one.is_optional
            ]
            if not results or declaration.name in outputs.RULES:
                define(declaration, words, given, results)
            if results:
                define(declaration, (*words, "out"), parameters)
