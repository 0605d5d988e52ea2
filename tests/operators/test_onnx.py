"""The ONNX standard's own test cases."""

import functools

import numpy as np
import onnx
import pytest
from onnx.backend.test.case import node


@functools.cache
def cases_of(op_type):
    """Importing the module of an operator's cases makes them; importing all would take long."""
    __import__(f"{node.__name__}.{op_type.lower()}")
    found = []
    for case in node._NodeTestCases:
        nodes = case.model.graph.node
        if [step.op_type for step in nodes] == [op_type]:
            attributes = {a.name: onnx.helper.get_attribute_value(a) for a in nodes[0].attribute}
            (inputs, (expected,)), *_ = case.data_sets
            found.append((case, attributes, inputs, expected))
    assert len(found) >= 4
    return found


def onnx_cases(op_type):
    names = "case", "attributes", "inputs", "expected"
    cases = cases_of(op_type)
    return pytest.mark.parametrize(names, cases, ids=[case.name for case, *_ in cases])


@onnx_cases("Gemm")
def test_gemm(gemm, case, attributes, inputs, expected):
    y = np.empty_like(expected)
    keywords = {"alpha": "alpha", "beta": "beta", "trans_a": "transA", "trans_b": "transB"}
    options = {ours: attributes.get(theirs) for ours, theirs in keywords.items()}
    gemm(*inputs, y=y, **options)
    np.testing.assert_allclose(y, expected, rtol=case.rtol, atol=case.atol)


@onnx_cases("Gelu")
def test_gelu(gelu, case, attributes, inputs, expected):
    out = np.empty_like(expected)
    gelu(*inputs, attributes.get("approximate", b"none").decode(), out)
    np.testing.assert_allclose(out, expected, rtol=case.rtol, atol=case.atol)
