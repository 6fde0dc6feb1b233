"""Runs a TensorFlow Lite graph in NumPy, operator by operator and with no rewrites, to check conversions against."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .tflite_graph import Graph, Window


def evaluate(graph: Graph, image: np.ndarray) -> list[np.ndarray]:
    values = {**graph.constants, graph.input: image}
    for operator in graph.operators:
        first, *rest = (values[number] for number in operator.inputs)
        if operator.window:
            first = _patches(first, operator.window)
        match operator.kind:
            case "CONV_2D":
                result = np.einsum("nhwcij,oijc->nhwo", first, rest[0], optimize=True) + rest[1]
            case "DEPTHWISE_CONV_2D":
                result = np.einsum("nhwcij,ijc->nhwc", first, rest[0][0]) + rest[1]
            case "MAX_POOL_2D":
                result = first.max(axis=(-2, -1))
            case "RELU":
                result = np.maximum(first, 0)
            case "PRELU":
                result = np.where(first > 0, first, first * rest[0])
            case "ADD":
                result = first + rest[0]
            case "PAD":
                result = np.pad(first, rest[0])
            case "RESHAPE":
                result = first.reshape(graph.shapes[operator.output])
            case "CONCATENATION":
                result = np.concatenate([first, *rest], axis=1)
            case other:
                raise NotImplementedError(other)
        values[operator.output] = result
    return [values[number] for number in graph.outputs]


def _patches(image: np.ndarray, window: Window) -> np.ndarray:
    margin = (window.before, window.after)
    padded = np.pad(image, ((0, 0), margin, margin, (0, 0)))
    return sliding_window_view(padded, (window.size, window.size), axis=(1, 2))[:, :: window.stride, :: window.stride]
