"""A video of the frames with their fit drawn on, for checking by eye."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from oculet.images import to_rgb
from oculet.samples.frame import Frame
from oculet.tracking.encoding import video_encoder
from oculet.tracking.kinds import Draw, Sink


@contextmanager
def overlay_sink(path: Path, draw: Draw) -> Iterator[Sink]:
    with video_encoder(path) as encoder:

        def add(frame: Frame, samples: Sequence[Any]) -> None:
            canvas = to_rgb(frame.image)
            canvas = canvas.copy() if np.may_share_memory(canvas, frame.image) else canvas
            for sample in samples:
                draw(canvas, sample)
            encoder.add(canvas, frame.time_s)

        yield add
