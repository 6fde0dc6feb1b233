"""Real pictures with no eye in them: the noses, mouths and hair of the London faces."""

from pathlib import Path

import numpy as np

from oculet.errors import OculetError
from oculet.files import read_json
from oculet.images import Image, to_grey
from oculet.sources.stills import read_image

_BELOW_EYES = 0.3  # of the distance between the pupils


def load_eyeless_photos(material: Path) -> list[Image]:
    """Each portrait in `material`/london-faces, from below the eyes down."""
    folder = material / "london-faces"
    landmarks = read_json(folder / "landmarks.json")
    try:
        pupils = {Path(name).name: np.array(points[:2], float).reshape(2, 2) for name, points in landmarks.items()}
    except (AttributeError, TypeError, ValueError) as error:
        raise OculetError(f"{folder / 'landmarks.json'} does not list each portrait's points") from error
    return [
        to_grey(read_image(folder / name))[round(points[:, 1].max() + _BELOW_EYES * np.ptp(points[:, 0])) :]
        for name, points in sorted(pupils.items())
    ]
