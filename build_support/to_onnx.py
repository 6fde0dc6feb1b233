"""Writes a TensorFlow Lite graph as ONNX, in the form that onnxruntime runs fastest.

onnxruntime keeps convolutions in a blocked channel layout, and leaves it (two copies of the whole tensor) for every
operator that has no blocked form. PReLU and channel padding have none, so both are written as convolutions.
"""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from .tflite_graph import Graph, Operator

OPSET = 17
IR_VERSION = 8


def to_onnx(graph: Graph, input_range: tuple[float, float], output_names: tuple[str, ...]) -> bytes:
    """The result takes one RGB uint8 `image` as height, width, channel. Each output has one row per item."""
    writer = _Writer(graph)
    writer.read_image(*input_range)
    for operator in graph.operators:
        writer.names[operator.output] = writer.translate(operator)
    outputs = []
    for number, name in zip(graph.outputs, output_names, strict=True):
        shape = graph.shapes[number][-2:]
        writer.nodes.append(helper.make_node("Reshape", [writer.names[number], writer.constant(shape)], [name]))
        outputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))
    image = helper.make_tensor_value_info("image", TensorProto.UINT8, graph.shapes[graph.input])
    model = helper.make_model(
        helper.make_graph(writer.nodes, "face", [image], outputs, writer.initializers),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
    )
    return bytes(model.SerializeToString(deterministic=True))


class _Writer:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.nodes: list[Any] = []
        self.initializers: list[Any] = []
        self.names: dict[int, str] = {}
        self.input_gain = 1.0

    def constant(self, values: Any) -> str:
        array = np.asarray(values)
        name = f"c{len(self.initializers)}"
        self.initializers.append(
            numpy_helper.from_array(array.astype("<f4" if array.dtype.kind == "f" else "<i8"), name)
        )
        return name

    def node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def read_image(self, low: float, high: float) -> None:
        # The gain goes into the first convolution. The offset cannot, as that convolution pads with zeros.
        self.input_gain = (high - low) / 255
        image = self.node("Cast", self.node("Transpose", "image", perm=(0, 3, 1, 2)), to=TensorProto.FLOAT)
        self.names[self.graph.input] = self.node("Add", image, self.constant(low / self.input_gain)) if low else image

    def scale_channels(self, source: str, gains: np.ndarray) -> str:
        return self.node("Conv", source, self.constant(gains.reshape(-1, 1, 1, 1)), group=gains.size)

    def translate(self, operator: Operator) -> str:
        source = self.names[operator.inputs[0]]
        constants = [self.graph.constants[number] for number in operator.inputs if number in self.graph.constants]
        shape = self.graph.shapes[operator.output]
        sliding = {}
        if window := operator.window:
            sliding = {
                "kernel_shape": [window.size] * 2,
                "strides": [window.stride] * 2,
                "pads": [window.before] * 2 + [window.after] * 2,
            }
        match operator.kind:
            case "CONV_2D":
                gain = self.input_gain if operator.inputs[0] == self.graph.input else 1.0
                weights = self.constant(constants[0].transpose(0, 3, 1, 2) * np.float32(gain))
                return self.node("Conv", source, weights, self.constant(constants[1]), **sliding)
            case "DEPTHWISE_CONV_2D":
                weights = self.constant(constants[0].transpose(3, 0, 1, 2))
                return self.node("Conv", source, weights, self.constant(constants[1]), group=shape[3], **sliding)
            case "MAX_POOL_2D":
                return self.node("MaxPool", source, **sliding)
            case "RELU":
                return self.node("Relu", source)
            case "PRELU":
                # x + (1 - a) relu(-x): the ReLU and the sum each fuse into the convolution before them.
                slopes = constants[0]
                negative_part = self.node("Relu", self.scale_channels(source, -np.ones_like(slopes)))
                return self.node("Add", self.scale_channels(negative_part, 1 - slopes), source)
            case "ADD":
                return self.node("Add", source, self.names[operator.inputs[1]])
            case "PAD":
                widening = np.eye(shape[3], self.graph.shapes[operator.inputs[0]][3])
                return self.node("Conv", source, self.constant(widening[:, :, None, None]))
            case "RESHAPE":
                return self.node("Reshape", self.node("Transpose", source, perm=(0, 2, 3, 1)), self.constant(shape))
            case "CONCATENATION":
                return self.node("Concat", *(self.names[number] for number in operator.inputs), axis=1)
            case other:
                raise NotImplementedError(other)
