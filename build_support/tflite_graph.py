"""Reads a TensorFlow Lite file into plain operators and arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import tflite

DTYPES = {tflite.TensorType.FLOAT32: "<f4", tflite.TensorType.FLOAT16: "<f2", tflite.TensorType.INT32: "<i4"}
WINDOW_OPTIONS = {
    "CONV_2D": tflite.Conv2DOptions,
    "DEPTHWISE_CONV_2D": tflite.DepthwiseConv2DOptions,
    "MAX_POOL_2D": tflite.Pool2DOptions,
}


@dataclass(frozen=True)
class Window:
    """A square sliding window over a square image, with the padding before and after on each axis."""

    size: int
    stride: int
    before: int
    after: int


@dataclass(frozen=True)
class Operator:
    kind: str
    inputs: tuple[int, ...]
    output: int
    window: Window | None


@dataclass(frozen=True)
class Graph:
    """Tensors are known by number. Images are laid out as batch, height, width, channel."""

    operators: tuple[Operator, ...]
    constants: dict[int, np.ndarray]
    shapes: tuple[tuple[int, ...], ...]
    input: int
    outputs: tuple[int, ...]


def read_graph(content: bytes) -> Graph:
    model = tflite.Model.GetRootAs(content)
    graph = model.Subgraphs(0)
    tensors = [graph.Tensors(number) for number in range(graph.TensorsLength())]
    shapes = tuple(tuple(tensor.Shape(axis) for axis in range(tensor.ShapeLength())) for tensor in tensors)
    constants = {
        number: buffer.DataAsNumpy().view(DTYPES[tensor.Type()]).reshape(shapes[number])
        for number, tensor in enumerate(tensors)
        if (buffer := model.Buffers(tensor.Buffer())).DataLength()
    }
    operators = []
    for number in range(graph.OperatorsLength()):
        stored = graph.Operators(number)
        kind = tflite.opcode2name(model.OperatorCodes(stored.OpcodeIndex()).BuiltinCode())
        inputs, output = tuple(stored.InputsAsNumpy().tolist()), stored.Outputs(0)
        if kind == "DEQUANTIZE":
            constants[output] = constants[inputs[0]].astype(np.float32)
        else:
            window = _window(kind, stored, shapes, output) if kind in WINDOW_OPTIONS else None
            operators.append(Operator(kind, inputs, output, window))
    return Graph(tuple(operators), constants, shapes, graph.Inputs(0), tuple(graph.OutputsAsNumpy().tolist()))


def _window(kind: str, stored: Any, shapes: tuple[tuple[int, ...], ...], output: int) -> Window:
    options = WINDOW_OPTIONS[kind]()
    options.Init(stored.BuiltinOptions().Bytes, stored.BuiltinOptions().Pos)
    size = options.FilterHeight() if kind == "MAX_POOL_2D" else shapes[stored.Inputs(1)][1]
    stride = options.StrideH()
    padding = max((shapes[output][1] - 1) * stride + size - shapes[stored.Inputs(0)][1], 0)
    return Window(size, stride, padding // 2, padding - padding // 2)
