"""The headings under which the manual's generated pages list the operators."""

import pathlib
import re

HEADERS = pathlib.Path(__file__).resolve().parents[1] / "include/infini/ops"
MATHS, DEPRECATED = "Maths functions", "Deprecated operators"
# An operator goes under the first heading whose pattern its name contains.
PATTERNS = {
    "Mixture of experts": "moe|grouped_topk|topk_",
    "Matrix products": "gemm|linear|matmul|_mm",
    "Convolutions": "conv",
    "Attention": "attn|attention",
    "Rotary embedding and KV cache": "rotary|cache|copy_blocks",
    "Norms, softmax and top-k": "norm|softmax|argmax|topk",
    "Logits and sampling": "apply_|softcap|sampling",
    "Element-wise and data movement": "",
}


def declared_in(pattern: str) -> list[str]:
    """The operators of these public headers, whether or not a build has them."""
    text = "".join(header.read_text() for header in HEADERS.glob(pattern))
    return sorted(re.findall(r'(?:kName =|(?:ALIAS|ROW)\(\s*\w+,)\s+"(\w+)"', text))


def groups() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {title: [] for title in sorted(PATTERNS)}
    for name in declared_in("operators/*.h"):
        found[next(title for title in PATTERNS if re.search(PATTERNS[title], name))].append(name)
    return found | {MATHS: declared_in("maths.h"), DEPRECATED: declared_in("deprecated/*.h")}
