"""A folder in which experiments keep their finished steps, so that they share them and can be resumed."""

import hashlib
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oculet.errors import OculetError
from oculet.files import atomic_path, explaining, json_text, read_versioned, sha256, write_versioned
from oculet.runtime import SHIPPED
from oculet.training.evaluation.text import table_text
from oculet.training.experiments.sizes import SIZES, Size
from oculet.version import __version__

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Row = dict[str, Any]


@dataclass(frozen=True)
class Result:
    rows: list[Row]
    notes: list[str]
    draw: "Callable[[Figure], None] | None" = None

    def __str__(self) -> str:
        return "\n".join([table_text(self.rows), "", *self.notes])


@dataclass(frozen=True)
class Study:
    """`data` is real data to score on. `train_data` replaces the renders that networks learn from."""

    folder: Path
    size_name: str = "small"
    seed: int = 0
    data: tuple[Path, ...] = ()
    train_data: Path | None = None
    material: Path | None = None
    weights: Path | None = None
    size: Size = field(init=False)

    def __post_init__(self) -> None:
        if self.size_name not in SIZES:
            raise OculetError(f"the size is {', '.join(SIZES)}, not {self.size_name!r}")
        object.__setattr__(self, "size", SIZES[self.size_name])
        for path in filter(None, (*self.data, self.train_data, self.material)):
            if not path.exists():
                raise OculetError(f"{path} does not exist")

    def open(self) -> None:
        """Take an empty folder, or one that experiments have used."""
        marker = self.folder / "experiments.json"
        with explaining("write", self.folder):
            if not marker.exists() and self.folder.exists() and any(self.folder.iterdir()):
                raise OculetError(f"{self.folder} holds other files; choose an empty folder")
        write_versioned(marker, "experiments", 1, {}, overwrite=True)

    def place(self, name: str, *inputs: Any) -> Path:
        """Where a step keeps its work. Another size, seed or input gives another place."""
        key = json_text({"version": __version__, "size": self.size_name, "seed": self.seed, "inputs": inputs})
        path = self.folder / "work" / f"{name}-{hashlib.sha256(key.encode()).hexdigest()[:10]}"
        with explaining("write", path):
            path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def remember(self, name: str, inputs: Iterable[Any], compute: Callable[[], Any]) -> Any:
        """What `compute` gives, as JSON has it, computed once."""
        path = self.place(name, *inputs).with_suffix(".json")
        if not path.exists():
            write_versioned(path, "step", 1, {"result": compute()}, overwrite=True)
        return read_versioned(path, "step", 1)["result"]

    def save(self, name: str, result: Result, *, overwrite: bool) -> list[Path]:
        """NAME.json, and NAME.png if there is a plot. Other figures under that name are kept unless `overwrite`."""
        content = {"size": self.size_name, "seed": self.seed, "rows": result.rows, "notes": result.notes}
        table, plot = self.folder / f"{name}.json", self.folder / f"{name}.png"
        if table.exists() and not overwrite:
            earlier = read_versioned(table, "experiment", 1)
            if {key: earlier.get(key) for key in content} != json.loads(json_text(content)):
                raise OculetError(f"{table} holds other results; the work is kept, so run again with --overwrite")
        write_versioned(table, "experiment", 1, content, overwrite=True)
        if result.draw is None:
            return [table]
        from matplotlib.figure import Figure

        figure = Figure((10, 4), dpi=90, layout="constrained")
        result.draw(figure)
        with atomic_path(plot, overwrite=True) as temporary:
            figure.savefig(temporary)
        return [table, plot]


def identity(path: Path | None) -> Any:
    """What changes when the data at `path` does: its files' names, sizes and times."""
    if path is None:
        return None
    with explaining("read", path):
        files = sorted(path.rglob("*")) if path.is_dir() else [path]
        return [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()]


def shipped(kind: str) -> list[str]:
    """The hashes of the `pupil` or `gaze` models that ship, for steps that depend on them."""
    return [sha256(path) for path in sorted(SHIPPED.glob(f"{kind}*.onnx"))]
