"""Events as the JSON messages of the WebSocket stream."""

import json
from collections.abc import Mapping
from math import isfinite
from typing import Any

from oculet.streams.events import Event, Marker, Reading


def event_messages(event: Event) -> list[str]:
    if not isinstance(event, Reading):
        return [encode("marker" if isinstance(event, Marker) else "target", event._asdict())]
    rows = ({**sample._asdict(), "detail": None, "calibrated": event.calibrated} for sample in event.samples)
    return [encode("sample", {name: value for name, value in row.items() if value is not None}) for row in rows]


def encode(kind: str, fields: Mapping[str, Any]) -> str:
    return json.dumps(_strict({"type": kind, **fields}), separators=(",", ":"), default=lambda value: value.tolist())


def _strict(value: Any) -> Any:
    """JSON has no NaN, so a missing number is null."""
    if isinstance(value, float):
        return value if isfinite(value) else None
    if isinstance(value, dict):
        return {name: _strict(item) for name, item in value.items()}
    return list(map(_strict, value)) if isinstance(value, list | tuple) else value
