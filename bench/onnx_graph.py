"""A few ONNX nodes as a call into ONNX Runtime, with its inputs and output bound in advance."""

import functools
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import onnx
import onnxruntime


def bind(
    nodes: Sequence[onnx.NodeProto],
    inputs: Mapping[str, Any],
    outputs: Mapping[str, Any],
    constants: Mapping[str, Any] | None = None,
) -> Callable[[], object]:
    """The mappings are of NumPy arrays. It may pack the constants ahead of time."""

    def describe(arrays: Mapping[str, Any]) -> list[onnx.ValueInfoProto]:
        return [
            onnx.helper.make_tensor_value_info(
                name, onnx.helper.np_dtype_to_tensor_dtype(array.dtype), array.shape
            )
            for name, array in arrays.items()
        ]

    stored = [
        onnx.numpy_helper.from_array(array, name) for name, array in (constants or {}).items()
    ]
    graph = onnx.helper.make_graph(nodes, "case", describe(inputs), describe(outputs), stored)
    opsets = [onnx.helper.make_opsetid("", 23), onnx.helper.make_opsetid("com.microsoft", 1)]
    model = onnx.helper.make_model(graph, opset_imports=opsets, ir_version=11)

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(os.environ["OMP_NUM_THREADS"])
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    binding = session.io_binding()
    for name, array in inputs.items():
        binding.bind_cpu_input(name, array)
    for name, array in outputs.items():
        binding.bind_ortvalue_output(name, onnxruntime.OrtValue.ortvalue_from_numpy(array))
    call = functools.partial(session.run_with_iobinding, binding)
    call.__dict__["arrays"] = inputs, outputs  # The binding holds only their addresses.
    return call
