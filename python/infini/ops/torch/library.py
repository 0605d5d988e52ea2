"""Registers each operator as `torch.ops.infini.NAME`, from its declaration."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import torch
from infini import ops
from infini.ops.declarations import DECLARATIONS, Declaration, Parameter
from infini.ops.torch import outputs, schemas

LIBRARY = torch.library.Library("infini", "DEF")  # type: ignore[no-untyped-call]
# Any strides work, so a compiler need not copy an input into the layout that it had when traced.
TAGS = (torch.Tag.pt2_compliant_tag, torch.Tag.flexible_layout)
DTYPE = Parameter("dtype", "attribute", "DType", False, None)

Arguments = dict[str, Any]


def refuse_gradients(operator: str, arguments: Arguments) -> None:
    """As a real call does. Otherwise a compiled graph would lose the gradient."""
    for name, value in arguments.items() if torch.is_grad_enabled() else ():
        items = value if isinstance(value, list | tuple) else [value]
        if any(getattr(item, "requires_grad", False) for item in items):
            raise ValueError(
                f"{operator}: {name}: it requires grad, and no gradient is recorded here; call "
                "under torch.no_grad() or torch.inference_mode(), or pass tensor.detach()"
            )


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
    lends_dtype = "dtype" in needed and all(one.name != "dtype" for one in parameters)
    parameters = [*parameters, DTYPE] if lends_dtype else parameters
    positional = [one.name for one in parameters if one.role != "output"]

    def kernel(run: Callable[..., None]) -> Callable[..., Any]:
        def call(*values: object, **keywords: object) -> Any:
            # The dispatcher leaves out the last arguments where they equal their defaults.
            arguments = defaults | dict(zip(positional, values, strict=False)) | keywords
            made = None
            if results:
                made = outputs.RULES[operator](*[arguments[key] for key in needed])
                arguments.update(
                    zip(results, made if isinstance(made, tuple) else [made], strict=True)
                )
            if lends_dtype:
                del arguments["dtype"]
            run(**arguments)
            return made

        return call

    tags = (*TAGS, torch.Tag.nondeterministic_seeded) if operator in outputs.RANDOM else TAGS
    LIBRARY.define(schemas.schema(name, parameters, defaults, len(results)), tags=tags)  # type: ignore[no-untyped-call]
    LIBRARY.impl(name, kernel(getattr(ops, operator)), "CompositeExplicitAutograd")  # type: ignore[no-untyped-call]
    fake = kernel(lambda **arguments: refuse_gradients(operator, arguments))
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
