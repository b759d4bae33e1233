"""Answers cmd/bench with convolutions in ONNX Runtime, on one thread.

ONNX Runtime rewrites a convolution to work on blocks of channels, between two nodes that change the layout. A whole
network pays for those once, so the rewritten graph is run node by node, and the convolution alone is timed.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
from library_peer import Job, Stream, serve_jobs
from onnx import helper, numpy_helper

OPSETS = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft.nchwc", 1)]


def session(node: onnx.NodeProto, constants: list[onnx.TensorProto], x: np.ndarray, options: ort.SessionOptions) -> ort.InferenceSession:
    """Loads a model of one node, whose first input is like x."""
    inputs = [helper.make_tensor_value_info(node.input[0], onnx.TensorProto.FLOAT, x.shape)]
    outputs = [helper.make_tensor_value_info(node.output[0], onnx.TensorProto.FLOAT, None)]
    graph = helper.make_graph([node], node.op_type, inputs, outputs, [c for c in constants if c.name in node.input])
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3  # errors only: it warns that a saved model suits just this processor
    return ort.InferenceSession(helper.make_model(graph, opset_imports=OPSETS, ir_version=8).SerializeToString(), options)


def rewritten(x: np.ndarray, kernel: np.ndarray) -> onnx.GraphProto:
    node = helper.make_node("Conv", ["x", "kernel"], ["y"], pads=[kernel.shape[-1] // 2] * 4)
    with tempfile.TemporaryDirectory() as folder:
        options = ort.SessionOptions()
        options.optimized_model_filepath = str(Path(folder, "conv.onnx"))
        session(node, [numpy_helper.from_array(kernel, "kernel")], x, options)
        return onnx.load(options.optimized_model_filepath).graph


def bind(node: onnx.NodeProto, graph: onnx.GraphProto, x: np.ndarray) -> tuple[Callable[[], None], ort.OrtValue]:
    """Returns what runs a node on x, and where that puts its result. Both arrays are aligned as ONNX Runtime's own are."""
    loaded = session(node, list(graph.initializer), x, ort.SessionOptions())
    shape = np.shape(loaded.run(None, {node.input[0]: x})[0])
    source, result = (ort.OrtValue.ortvalue_from_shape_and_type(s, np.float32) for s in (x.shape, shape))
    source.update_inplace(x)
    binding = loaded.io_binding()
    binding.bind_ortvalue_input(node.input[0], source)
    binding.bind_ortvalue_output(node.output[0], result)
    return lambda: loaded.run_with_iobinding(binding), result


def conv(s: Stream, batch: int, side: int, channels: int, window: int) -> Job:
    x = np.ascontiguousarray(s.f32(1, batch, side, side, channels).transpose(0, 3, 1, 2))
    graph = rewritten(x, s.f32(1, window, window, channels, channels).transpose(3, 2, 0, 1))
    runs = {}
    for node in graph.node:
        runs[node.op_type], result = bind(node, graph, x)
        runs[node.op_type]()
        x = result.numpy().copy()
    return Job(runs["Conv"], lambda: [x.transpose(0, 2, 3, 1)])


if __name__ == "__main__":
    serve_jobs({"conv": conv})
