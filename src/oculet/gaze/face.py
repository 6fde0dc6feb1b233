"""Finding a face in one image, with no memory of any other."""

from collections.abc import Iterable
from typing import NamedTuple

from oculet.gaze.detector import Detector, Tile, tiles, zooms
from oculet.gaze.head import Head, estimate_head
from oculet.gaze.mesh import Mesh
from oculet.gaze.regions import Region
from oculet.geometry.camera import Camera
from oculet.geometry.directions import Floats
from oculet.images import Image, to_rgb

# The mesh gives clear faces a logit of 15 or more, and fur or a close-up eye up to 4. A new face must pass this.
SURE_LOGIT = 5.0


class Face(NamedTuple):
    landmarks_px: Floats
    """468 points: x and y in the image, and depth in the same pixels."""
    head: Head

    @classmethod
    def from_landmarks(cls, landmarks_px: Floats, camera: Camera) -> "Face":
        return cls(landmarks_px, estimate_head(landmarks_px, camera))

    @property
    def region(self) -> Region:
        """Where the mesh should look next."""
        return Region.around_landmarks(self.landmarks_px)


class FaceModels:
    """The detector and the mesh. One instance serves one thread."""

    def __init__(self) -> None:
        self.detector = Detector()
        self.mesh = Mesh()

    def find(
        self, image: Image, camera: Camera, box: tuple[float, float, float, float] | None = None, passes: int = 2
    ) -> Face | None:
        """The largest face, or the one in a rough `box` (x, y, width, height, forehead to chin) after `passes`."""
        image = to_rgb(image)
        if box is not None:
            return self.fit(image, camera, Region.around_box(*box), passes)
        found = self.search(image)
        return Face.from_landmarks(found[0], camera) if found else None

    def fit(self, image: Image, camera: Camera, region: Region, passes: int = 1) -> Face | None:
        """The face in a region of an RGB image."""
        landmarks_px = self.landmarks(image, region, passes)
        return None if landmarks_px is None else Face.from_landmarks(landmarks_px, camera)

    def landmarks(self, image: Image, region: Region, passes: int = 1) -> Floats | None:
        """Run the mesh on a region. Each further pass looks where the one before found the face."""
        landmarks_px, logit = self.mesh.fit(image, region)
        if not logit > 0:
            return None
        return landmarks_px if passes == 1 else self.landmarks(image, Region.around_landmarks(landmarks_px), passes - 1)

    def confirm(self, image: Image, region: Region) -> Floats | None:
        """The landmarks of a detection, if the mesh is sure of the face on a second look."""
        if (rough_px := self.landmarks(image, region)) is None:
            return None
        landmarks_px, logit = self.mesh.fit(image, Region.around_landmarks(rough_px))
        return landmarks_px if logit > SURE_LOGIT else None

    def detect(self, image: Image, places: Iterable[Tile]) -> list[Region]:
        """The distinct faces in some tiles, the largest first."""
        detections = [found for tile in places for found in self.detector.detect(image, tile)]
        ranked = sorted(detections, key=lambda found: -found.score)
        regions = distinct(found.region for found in ranked)
        return sorted(regions, key=lambda region: -region.side_px)

    def search(self, image: Image) -> tuple[Floats, list[Region]] | None:
        """The largest face's landmarks and the other faces' regions, at the first scale that shows a face."""
        height_px, width_px = image.shape[:2]
        for zoom in zooms(width_px, height_px):
            regions = self.detect(image, tiles(width_px, height_px, zoom))
            for place, region in enumerate(regions):
                if (landmarks_px := self.confirm(image, region)) is not None:
                    others = [other for other in regions[place + 1 :] if self.landmarks(image, other) is not None]
                    return landmarks_px, others
        return None


def distinct(regions: Iterable[Region]) -> list[Region]:
    """The first region of each face."""
    kept: list[Region] = []
    for region in regions:
        if not any(region.holds_same_face(other) for other in kept):
            kept.append(region)
    return kept
