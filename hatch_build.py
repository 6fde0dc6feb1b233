"""Build hook: puts Google's face detector and face mesh, converted to ONNX, into the wheel."""

import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class FaceModelsHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # hatchling loads this file by its path, so its neighbours cannot be imported yet.
        sys.path.insert(0, self.root)
        from build_support.face_models import build
        from build_support.source import BuildError

        try:
            paths = build()
        except BuildError as error:
            raise SystemExit(f"oculet: {error}") from None
        # git ignores these files, so hatchling would leave them out.
        build_data["artifacts"] += [f"/{path.relative_to(Path(self.root).resolve()).as_posix()}" for path in paths]
