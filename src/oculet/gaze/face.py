"""Finding a face in one image, with no memory of any other."""

from typing import NamedTuple

from oculet.gaze.detector import Detector, tiles
from oculet.gaze.head import Head, estimate_head
from oculet.gaze.mesh import Mesh
from oculet.gaze.regions import Region
from oculet.geometry.camera import Camera, Floats
from oculet.images import Image, to_rgb


class Face(NamedTuple):
    landmarks_px: Floats
    """468 points: x and y in the image, and depth in the same pixels."""
    head: Head
    region: Region
    """Where the mesh should look next."""


class FaceModels:
    """The detector and the mesh. One instance serves one thread."""

    def __init__(self) -> None:
        self.detector = Detector()
        self.mesh = Mesh()

    def find(
        self, image: Image, camera: Camera, box: tuple[float, float, float, float] | None = None, passes: int = 2
    ) -> Face | None:
        """The largest face, or the one in a rough `box` (x, y, width, height, from forehead to chin)."""
        image = to_rgb(image)
        if box is not None:
            return self.fit(image, camera, Region.around_box(*box), passes)
        for zoom in (1, 2, 4):
            found = [
                d for tile in tiles(camera.width_px, camera.height_px, zoom) for d in self.detector.detect(image, tile)
            ]
            for detection in sorted(found, key=lambda detection: -detection.region.side_px):
                if face := self.fit(image, camera, detection.region, passes):
                    return face
        return None

    def fit(self, image: Image, camera: Camera, region: Region, passes: int = 1) -> Face | None:
        """Run the mesh on a region of an RGB image. Each further pass looks where the one before found the face."""
        for _ in range(passes):
            landmarks_px, logit = self.mesh.fit(image, region)
            if not logit > 0:
                return None
            region = Region.around_landmarks(landmarks_px)
        return Face(landmarks_px, estimate_head(landmarks_px, camera), region)
