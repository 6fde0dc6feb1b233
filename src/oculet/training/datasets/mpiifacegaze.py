"""MPIIFaceGaze (Zhang, Sugano, Fritz and Bulling 2017): `p00/p00.txt`, `p00/day01/0005.jpg`, `p00/Calibration/`.

Each line of a person's list holds the image, the target in pixels, four eye corners and two mouth corners, the head's
rotation and translation, the face's centre and the target in camera axes in mm, and the name of an eye.
"""

from pathlib import Path

import numpy as np

from oculet.errors import OculetError
from oculet.geometry.screen import Screen
from oculet.sources.stills import read_image
from oculet.training.datasets.footage import Footage
from oculet.training.datasets.published import camera_from, published_as
from oculet.training.datasets.sitting import Sitting

NAME = "MPIIFaceGaze"
_NUMBERS = 26


def read_person(folder: Path, name: str) -> Sitting | None:
    listing = folder / f"{folder.resolve().name}.txt"
    if not (listing.is_file() and (folder / "Calibration").is_dir()):
        return None
    from scipy.io import loadmat

    with published_as(listing, NAME):
        rows = sorted(line.split() for line in listing.read_text(encoding="utf-8-sig").splitlines() if line.strip())
        numbers = np.array([row[1 : 1 + _NUMBERS] for row in rows], float).reshape(len(rows), _NUMBERS)
        if not (rows and np.isfinite(numbers).all()):
            raise ValueError("values are missing")
    if outside := [row[0] for row in rows if Path(row[0]).is_absolute() or ".." in Path(row[0]).parts]:
        raise OculetError(f"{listing} names {outside[0]}, which is outside its folder")
    files = tuple(folder / row[0] for row in rows)
    height_px, width_px = read_image(files[0]).shape[:2]
    with published_as(folder / "Calibration" / "Camera.mat", NAME) as path:
        lens = loadmat(path)
        camera = camera_from(lens["cameraMatrix"], width_px, height_px, tuple(lens["distCoeffs"].ravel().tolist()))
    with published_as(folder / "Calibration" / "screenSize.mat", NAME) as path:
        size = loadmat(path)
        screen = Screen(*(size[key].item() for key in ("width_pixel", "height_pixel", "width_mm", "height_mm")))
    # The face's centre lies below the eyes, which would tilt every label by about a degree.
    eyes_mm = camera.rays(numbers[:, 2:10].reshape(-1, 4, 2).mean(axis=1)) * numbers[:, 22:23]
    frames = np.arange(len(files))
    footage = Footage(folder, files)
    return Sitting(name, listing.stem, footage, True, frames, numbers[:, :2], numbers[:, 23:], eyes_mm, screen, camera)
