"""Keeps to one person's face through a video, and counts the others."""

import math

from oculet.gaze.detector import Tile, tiles
from oculet.gaze.face import FaceModels, distinct
from oculet.gaze.follow import Follower
from oculet.gaze.regions import Region
from oculet.gaze.sweep import Sweep
from oculet.geometry.directions import Floats
from oculet.images import Image

MESH_EVERY_S = 0.4
# Following is steadier than the mesh but drifts, so each run of the mesh corrects this share of the gap.
MESH_SHARE = 0.5
# The mesh draws shut eyes 2 to 3 mm too low, so it waits for a blink to end, but no longer than this.
MESH_WAIT_S = 1.0
COUNT_EVERY_S = 0.75
# A detection this sure is counted without asking the mesh, which fails on faces in profile.
SURE_SCORE = 0.7
# The mesh looks again if the face turned out this far from the middle of its region, in sides.
OFF_CENTRE = 0.04
# After a jump the mesh draws a confident face on whatever part of one it is shown. So unless the picture under it is
# like the last one, the detector decides; if that finds nothing, as under a hand, only a very sure mesh is kept.
MIN_LIKENESS, UNAIDED_LOGIT = 0.8, 12.0
# A lost face may turn up this many region sides away, and further as time passes.
REACH, REACH_PER_S = 0.45, 1.0
# After this long, someone who was in the picture already may take the place of a face that was about their size.
TAKE_OVER_S = 5.0
SIMILAR_SIZE = 0.75
# The detector misses a face now and then, so bystanders are remembered for this long.
BYSTANDER_MEMORY_S = 2.0


class Subject:
    """`locate` takes frames in order. `person` rises when a lost face is replaced by one in another place."""

    def __init__(self, models: FaceModels, *, follow: bool) -> None:
        self._models = models
        self._follow = follow
        self.person = 0
        self.others: list[Region] = []
        self._bystanders_seen_s: dict[Region, float] = {}
        self._landmarks_px: Floats | None = None
        self._follower: Follower | None = None
        self._unchecked: Image | None = None
        self._lost = True
        self._eyes_shut = self._meshed_shut = self._unconfirmed = False
        self._seen_s = self._meshed_s = self._counted_s = -math.inf
        self._to_count: list[Tile] = []
        self._counted: list[Region] = []
        self._sweep: Sweep | None = None

    def locate(self, image: Image, time_s: float) -> Floats | None:
        """The subject's landmarks in an RGB image."""
        self.catch_up()
        followed_px = self._follower.follow(image) if self._follow and self._follower else None
        if followed_px is None or (self._meshed_shut and not self._eyes_shut):
            return self._locate_afresh(image, followed_px, time_s)
        self._landmarks_px, self._seen_s = followed_px, time_s
        if time_s >= self._meshed_s + MESH_EVERY_S or self._is_count_due(time_s):
            self._unchecked = image.copy()  # a camera may reuse its buffer
        return followed_px

    def catch_up(self) -> None:
        """The routine runs of the mesh or the detector on the last frame. Its own sample does not wait for them."""
        image, self._unchecked = self._unchecked, None
        if image is None or self._landmarks_px is None:
            return
        if self._seen_s >= self._meshed_s + (MESH_WAIT_S if self._eyes_shut else MESH_EVERY_S):
            self._locate_afresh(image, self._landmarks_px, self._seen_s)
            self._meshed_shut = self._eyes_shut
        else:
            self._count(image, self._landmarks_px, self._seen_s)

    def note_eyes(self, *, shut: bool) -> None:
        """Say whether the eyes were shut in the frame just located."""
        self._eyes_shut = shut
        if self._meshed_s == self._seen_s:
            self._meshed_shut = shut

    def _locate_afresh(self, image: Image, followed_px: Floats | None, time_s: float) -> Floats | None:
        landmarks_px = self._search(image, time_s) if self._lost else self._mesh(image, followed_px, time_s)
        self._follower = None if landmarks_px is None else Follower(image, landmarks_px)
        self._meshed_s, self._lost = time_s, landmarks_px is None
        if landmarks_px is not None:
            self._landmarks_px, self._seen_s = landmarks_px, time_s
            # The detector waits for a frame without the mesh, so that no frame takes long.
            if not self._follow or time_s >= self._counted_s + 2 * COUNT_EVERY_S:
                self._count(image, landmarks_px, time_s)
        return landmarks_px

    def _is_count_due(self, time_s: float) -> bool:
        return bool(self._to_count) or time_s >= self._counted_s + COUNT_EVERY_S

    def _mesh(self, image: Image, followed_px: Floats | None, time_s: float) -> Floats | None:
        assert self._landmarks_px is not None and self._follower is not None
        region = Region.around_landmarks(self._landmarks_px if followed_px is None else followed_px)
        landmarks_px, logit = self._models.mesh.fit(image, region)
        if logit > 0 and region.offset(found := Region.around_landmarks(landmarks_px)) > OFF_CENTRE:
            landmarks_px, logit = self._models.mesh.fit(image, found)
        if logit > 0 and not self._unconfirmed:
            if followed_px is not None:
                return landmarks_px if self._meshed_shut else followed_px + MESH_SHARE * (landmarks_px - followed_px)
            if self._follower.likeness(image, landmarks_px) > MIN_LIKENESS:
                return landmarks_px
        found_px = self._search(image, time_s)
        self._unconfirmed = found_px is None and logit > UNAIDED_LOGIT
        return landmarks_px if self._unconfirmed else found_px

    def _count(self, image: Image, landmarks_px: Floats, time_s: float) -> None:
        """Look for other faces, one tile a frame, at a scale that shows faces somewhat smaller than the subject's."""
        if not self._is_count_due(time_s):
            return
        own = Region.around_landmarks(landmarks_px)
        if not self._to_count:
            height_px, width_px = image.shape[:2]
            zoom = 1 if own.side_px > max(width_px, height_px) / 8 else 2
            self._to_count, self._counted = tiles(width_px, height_px, zoom), []
        found = [
            d for d in self._models.detector.detect(image, self._to_count.pop()) if not own.holds_same_face(d.region)
        ]
        self._note_bystanders([detection.region for detection in found], time_s)
        self._counted += [detection.region for detection in found if detection.score >= SURE_SCORE]
        if not self._to_count:
            self.others, self._counted_s = distinct(self._counted), time_s

    def _search(self, image: Image, time_s: float) -> Floats | None:
        self._to_count = []
        height_px, width_px = image.shape[:2]
        if self._sweep is None:
            self._sweep, self._counted_s = Sweep(width_px, height_px), time_s
            landmarks_px, self.others = self._models.search(image) or (None, [])
            self._note_bystanders(self.others, time_s)
            return landmarks_px
        if not (places := self._sweep.next_tiles(image, time_s, just_lost=not self._lost)):
            return None
        last = None if self._landmarks_px is None else Region.around_landmarks(self._landmarks_px)
        if last and last.side_px < max(width_px, height_px) / 5:
            places += [Tile.around(region) for region in [last, *self._bystanders_seen_s][:4]]
        regions = self._models.detect(image, places)
        self.others = known = [region for region in regions if self._is_bystander(region, last)]
        self._note_bystanders(known, time_s)
        if last:
            lost_s = time_s - self._seen_s
            regions = [r for r in regions if self._may_replace(last, r, lost_s, bystander=r in known)]
            regions.sort(key=last.offset)
        for region in regions:
            if (landmarks_px := self._models.confirm(image, region)) is not None:
                self.person += last is not None and (region in known or last.offset(region) > 2 * REACH)
                self.others = [other for other in known if other is not region]
                self._bystanders_seen_s.pop(region, None)
                return landmarks_px
        return None

    def _note_bystanders(self, regions: list[Region], time_s: float) -> None:
        self._bystanders_seen_s = dict.fromkeys(regions, time_s) | {
            old: seen_s
            for old, seen_s in self._bystanders_seen_s.items()
            if time_s - seen_s < BYSTANDER_MEMORY_S and not any(map(old.holds_same_face, regions))
        }

    def _is_bystander(self, region: Region, last: Region | None) -> bool:
        """Whether a face is near a bystander's place, and nearer to it than to the subject's."""
        return last is not None and any(
            region.offset(other) < min(REACH, region.offset(last)) for other in self._bystanders_seen_s
        )

    def _may_replace(self, last: Region, region: Region, lost_s: float, *, bystander: bool) -> bool:
        similar = region.side_px > SIMILAR_SIZE * last.side_px
        if bystander:
            return similar and lost_s > TAKE_OVER_S
        # A face that appears just as the subject's vanishes is a cut in the video, or frames were dropped.
        return (similar and not self._lost) or last.offset(region) < REACH + REACH_PER_S * lost_s
