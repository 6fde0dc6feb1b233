"""Makes the folder of converted face models: ONNX files, their manifests, the licence and a notice."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .reference import evaluate
from .source import REQUIREMENT, BuildError, get_models
from .tflite_graph import Graph, read_graph
from .to_onnx import to_onnx

HERE = Path(__file__).resolve().parent
FOLDER = HERE.parent / "src" / "oculet" / "models" / "face"
LICENCE_FILES = ("LICENSE", "NOTICE")
# Outputs are pixels and logits, and float32 rounding alone gives about 1e-4.
PARITY_TOLERANCE = 2e-3


@dataclass(frozen=True)
class FaceModel:
    name: str
    member: str
    sha256: str
    input_range: tuple[float, float]
    output_names: tuple[str, ...]


MODELS = (
    FaceModel(
        "detector",
        "mediapipe/modules/face_detection/face_detection_short_range.tflite",
        "bbff11cebd1eb27a1e004cae0b0e63ec8c551cbf34a4451148b4908b8db3eca8",
        (-1.0, 1.0),
        ("boxes", "logits"),
    ),
    FaceModel(
        "mesh",
        "mediapipe/modules/face_landmark/face_landmark.tflite",
        "1055cb9d4a9ca8b8c688902a3a5194311138ba256bcc94e336d8373a5f30c814",
        (0.0, 1.0),
        ("landmarks", "logit"),
    ),
)


def build(folder: Path = FOLDER) -> list[Path]:
    """Bring `folder` up to date, and list its files. The same sources always give the same bytes."""
    files = {name: (HERE / "mediapipe" / name).read_bytes() for name in LICENCE_FILES}
    if not all(_is_current(model, folder) for model in MODELS):
        sources = get_models({model.member: model.sha256 for model in MODELS})
        for model in MODELS:
            graph = read_graph(sources[model.member])
            converted = to_onnx(graph, model.input_range, model.output_names)
            check_parity(graph, converted, model.input_range)
            files |= {f"{model.name}.onnx": converted, f"{model.name}.onnx.json": _manifest(model, converted)}
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        if not _holds(folder / name, content):
            (folder / name).write_bytes(content)
    names = [*LICENCE_FILES, *(model.name + suffix for model in MODELS for suffix in (".onnx", ".onnx.json"))]
    return [folder / name for name in names]


def check_parity(graph: Graph, converted: bytes, input_range: tuple[float, float]) -> None:
    """Compare onnxruntime on the converted model with a plain evaluation of the original."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    session = onnxruntime.InferenceSession(converted, providers=["CPUExecutionProvider"])
    image = np.random.default_rng(0).integers(0, 256, graph.shapes[graph.input], np.uint8)
    expected = evaluate(graph, np.interp(image, (0, 255), input_range).astype(np.float32))
    for wanted, found in zip(expected, session.run(None, {"image": image}), strict=True):
        if not (difference := np.abs(wanted.ravel() - found.ravel()).max()) <= PARITY_TOLERANCE:
            raise BuildError(f"a converted face model differs from the original by {difference:.2g}")


def _manifest(model: FaceModel, converted: bytes) -> bytes:
    converter = b"".join((HERE / name).read_bytes() for name in ("tflite_graph.py", "to_onnx.py"))
    content = {
        "format": "oculet-model",
        "format_version": 1,
        "kind": f"face-{model.name}",
        "sha256": hashlib.sha256(converted).hexdigest(),
        "details": {
            "source": f"{REQUIREMENT}: {model.member}",
            "source_sha256": model.sha256,
            "converter_sha256": hashlib.sha256(converter.replace(b"\r\n", b"\n")).hexdigest(),
            "input_range": model.input_range,
            "outputs": model.output_names,
            "licence": "Apache-2.0",
        },
    }
    return (json.dumps(content, indent=2) + "\n").encode()


def _is_current(model: FaceModel, folder: Path) -> bool:
    path = folder / f"{model.name}.onnx"
    return path.is_file() and _holds(folder / f"{path.name}.json", _manifest(model, path.read_bytes()))


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content
