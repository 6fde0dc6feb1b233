"""Networks to ONNX files with a parity check, and their weights back again."""

import io
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch

from oculet.errors import OculetError
from oculet.files import atomic_path
from oculet.runtime import Model, open_session, write_manifest

PARITY_TOLERANCE = 1e-3


def export_model(
    network: torch.nn.Module,
    examples: Mapping[str, torch.Tensor],
    output_names: Sequence[str],
    path: Path,
    kind: str,
    details: Mapping[str, Any],
    dynamic_axes: Mapping[str, Mapping[int, str]] | None = None,
) -> None:
    """Write `network` and its manifest, if onnxruntime gives torch's outputs for the named example inputs."""
    network.cpu().eval()
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        # Unfolded, the weights keep their names for `load_weights`; onnxruntime folds them as it loads.
        torch.onnx.export(
            network,
            tuple(examples.values()),
            buffer,  # type: ignore[arg-type]
            input_names=list(examples),
            output_names=list(output_names),
            dynamic_axes=dynamic_axes,
            opset_version=17,
            do_constant_folding=False,
            dynamo=False,
        )
    with torch.no_grad():
        expected = network(*examples.values())
    session = open_session(buffer.getvalue())
    found = session.run(None, {node.name: examples[node.name].numpy() for node in session.get_inputs()})
    pairs = zip([expected] if isinstance(expected, torch.Tensor) else expected, found, strict=True)
    difference = float(np.max([np.abs(a.numpy() - b).max() / max(1.0, np.abs(b).max()) for a, b in pairs]))
    if not difference <= PARITY_TOLERANCE:
        raise OculetError(f"the exported model differs from the trained network by {difference:.2g}")
    with atomic_path(path, overwrite=True) as temporary:
        temporary.write_bytes(buffer.getvalue())
    write_manifest(path, kind, details)


def load_weights(network: torch.nn.Module, model: Model) -> None:
    """Fill `network` from a model that `export_model` wrote from the same architecture."""
    graph = onnx.load(model.path, load_external_data=False).graph
    stored = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    # The exporter stores equal tensors once.
    stored |= {n.output[0]: stored[n.input[0]] for n in graph.node if n.op_type == "Identity" and n.input[0] in stored}
    for name, tensor in network.state_dict().items():
        if name.endswith("num_batches_tracked"):
            continue
        if name not in stored or stored[name].shape != tensor.shape:
            raise OculetError(f"{model.path} is another kind of network: it has no fitting {name}")
        tensor.copy_(torch.tensor(stored[name]))
