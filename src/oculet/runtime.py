"""ONNX models with their manifests. The only importer of onnxruntime."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from oculet.errors import OculetError
from oculet.files import PathLike, check_input, explaining, read_versioned, sha256, write_versioned

# Read once, at import: without it onnxruntime reports its use over the network.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

SHIPPED = Path(__file__).parent / "models"
MANIFEST_VERSION = 1
MAX_MODEL_BYTES = 1 << 30


def manifest_path(model_path: PathLike) -> Path:
    """`eye.onnx` has its manifest in `eye.onnx.json`."""
    return Path(f"{model_path}.json")


def write_manifest(model_path: PathLike, kind: str, details: Mapping[str, Any]) -> None:
    """Say what a model file is for. `details` holds what its tracker needs to know, and how it was trained."""
    content = {"kind": kind, "sha256": sha256(model_path), "details": details}
    write_versioned(manifest_path(model_path), "model", MANIFEST_VERSION, content, overwrite=True)


def open_session(model: bytes) -> Any:
    """An onnxruntime session on one core: these networks are too small to gain from more, or from a GPU."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


@dataclass(frozen=True, slots=True)
class Model:
    path: Path
    sha256: str
    details: dict[str, Any]
    session: Any
    input_names: tuple[str, ...]
    output_names: list[str]

    @classmethod
    def load(cls, path: PathLike, kind: str) -> Self:
        """Open a model, refusing one of another kind or one that differs from its manifest."""
        path = check_input(path, MAX_MODEL_BYTES)
        if not manifest_path(path).exists():
            raise OculetError(f"{path} is not an oculet model: its manifest, {manifest_path(path).name}, is missing")
        manifest = read_versioned(manifest_path(path), "model", MANIFEST_VERSION)
        if manifest.get("kind") != kind:
            raise OculetError(f"{path} is a {manifest.get('kind')} model, and a {kind} model is needed here")
        with explaining("read", path):
            content = path.read_bytes()
        digest = hashlib.sha256(content).hexdigest()
        if digest != manifest.get("sha256") or not isinstance(manifest.get("details"), dict):
            raise OculetError(f"{path} is damaged: it does not match its manifest")
        try:
            session = open_session(content)
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise OculetError(f"{path} is not an ONNX model that onnxruntime can run") from error
        inputs = tuple(node.name for node in session.get_inputs())
        return cls(path, digest, manifest["details"], session, inputs, [node.name for node in session.get_outputs()])

    def run(self, *inputs: NDArray[Any]) -> list[NDArray[np.float32]]:
        """The outputs in the model's order, for inputs in the model's order."""
        return list(self.session.run(self.output_names, dict(zip(self.input_names, inputs, strict=True))))

    def bind(self, *inputs: NDArray[Any]) -> "BoundModel":
        return BoundModel(self, inputs)


class BoundModel:
    """A model tied to fixed buffers, which saves the per-call conversions.

    Fill the contiguous input arrays in place, call `run`, and read `outputs` before the next run.
    """

    def __init__(self, model: Model, inputs: tuple[NDArray[Any], ...]) -> None:
        self.inputs = inputs
        self.outputs: list[NDArray[np.float32]] = model.run(*inputs)
        self._session = model.session
        self._binding = model.session.io_binding()
        wrap = onnxruntime.OrtValue.ortvalue_from_numpy
        for name, array in zip(model.input_names, inputs, strict=True):
            self._binding.bind_ortvalue_input(name, wrap(array))
        for name, array in zip(model.output_names, self.outputs, strict=True):
            self._binding.bind_ortvalue_output(name, wrap(array))

    def run(self) -> list[NDArray[np.float32]]:
        self._session.run_with_iobinding(self._binding)
        return self.outputs
