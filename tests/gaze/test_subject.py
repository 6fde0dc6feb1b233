"""Finding, following and keeping to a face, on pictures pasted together from one render."""

from functools import cache

import cv2
import numpy as np
import pytest

from oculet import Screen
from oculet.gaze.detector import tiles
from oculet.gaze.face import FaceModels
from oculet.gaze.follow import Follower
from oculet.gaze.landmarks import EYE_CORNERS
from oculet.gaze.subject import Subject
from oculet.synthetic.heads.participant import SimulatedParticipant

SCREEN = Screen(1920, 1080, 344, 194)


@cache
def models():
    return FaceModels()


@cache
def portrait():
    person = SimulatedParticipant(SCREEN)
    return person.frame(0).image, person.camera.project(person.eye_mm)


def scene(*faces, size=(640, 480)):
    """Each face is the place between its eyes, and a scale."""
    image, eyes_px = portrait()
    x, y = eyes_px.astype(int) - (100, 140)
    canvas = np.full((*size[::-1], 3), 170, np.uint8)
    for x_px, y_px, scale in faces:
        warp = np.array([[scale, 0, x_px - 100 * scale], [0, scale, y_px - 140 * scale]], float)
        cv2.warpAffine(image[y : y + 320, x : x + 200], warp, size, canvas, borderMode=cv2.BORDER_TRANSPARENT)
    return canvas


def eyes_px(landmarks_px):
    return None if landmarks_px is None else landmarks_px[EYE_CORNERS, :2].mean(axis=(0, 1))


class Film:
    def __init__(self, follow=True):
        self.subject, self.time_s = Subject(models(), follow=follow), 0.0

    def show(self, *faces, seconds=0.1, fps=10, size=(640, 480)):
        """Where the subject is at the end."""
        image = scene(*faces, size=size)
        for _ in range(round(seconds * fps)):
            self.time_s += 1 / fps
            found = self.subject.locate(image, self.time_s)
        return eyes_px(found)


@pytest.mark.parametrize(
    ("size", "face"),
    [
        ((1920, 1080), (1700, 200, 0.5)),
        ((1080, 1920), (300, 1600, 0.8)),
        ((3840, 2160), (900, 1500, 0.6)),
        ((640, 480), (320, 200, 4.0)),
        ((640, 480), (45, 240, 1.2)),
        ((160, 120), (80, 50, 0.5)),
    ],
    ids=["small", "portrait", "4k", "overflowing", "cut-off", "thumbnail"],
)
def test_stills_are_found(size, face):
    landmarks_px, others = models().search(scene(face, size=size))
    assert eyes_px(landmarks_px) == pytest.approx(face[:2], abs=8 * face[2])
    assert others == []


@pytest.mark.parametrize("size", [(640, 480), (480, 848), (4000, 10)])
def test_tiles_cover_the_image(size):
    covered = np.zeros(size, bool)
    for x, y, side in tiles(*size, 4):
        covered[max(x, 0) : x + side, max(y, 0) : y + side] = True
    assert covered.all()


def test_the_largest_face_is_chosen_and_the_others_counted():
    landmarks_px, others = models().search(scene((110, 200, 0.8), (320, 220, 1.0), (530, 200, 0.7)))
    assert eyes_px(landmarks_px) == pytest.approx((320, 220), abs=10)
    assert len(others) == 2


def test_following_matches_a_known_movement():
    image = scene((320, 220, 1))
    landmarks_px, _ = models().search(image)
    warp = cv2.getRotationMatrix2D((320, 220), 2, 1.02) + np.array([[0, 0, 2.6], [0, 0, -1.7]])
    moved = cv2.convertScaleAbs(cv2.warpAffine(image, warp, (640, 480)), alpha=0.8, beta=10)
    followed_px = Follower(image, landmarks_px).follow(moved)
    expected_px = landmarks_px[:, :2] @ warp[:, :2].T + warp[:, 2]
    assert followed_px[EYE_CORNERS, :2] == pytest.approx(expected_px[EYE_CORNERS], abs=0.2)


@pytest.mark.parametrize("change", ["gone", "jumped", "covered"])
def test_following_gives_up_when_the_picture_no_longer_matches(change):
    image = scene((320, 220, 1))
    follower = Follower(image, models().search(image)[0])
    covered = cv2.circle(image.copy(), (300, 240), 30, (60, 40, 30), -1)
    assert follower.follow({"gone": scene(), "jumped": scene((370, 220, 1)), "covered": covered}[change]) is None


def test_a_still_face_needs_the_mesh_only_now_and_then(monkeypatch):
    film, runs, fit = Film(), [], models().mesh.fit
    film.show((320, 220, 1))
    monkeypatch.setattr(models().mesh, "fit", lambda *arguments: runs.append(1) or fit(*arguments))
    assert film.show((320, 220, 1), seconds=1, fps=60) == pytest.approx((320, 220), abs=10)
    assert 2 <= len(runs) <= 5


def test_a_larger_newcomer_is_counted_but_not_followed():
    film, first, second = Film(), (170, 220, 0.9), (450, 220, 1.3)
    film.show(first)
    assert film.show(first, second, seconds=1.2) == pytest.approx(first[:2], abs=10)
    assert len(film.subject.others) == 1
    film.show(first, seconds=1.2)
    assert (film.subject.others, film.subject.person) == ([], 0)


def test_a_bystander_does_not_stand_in_for_a_hidden_face():
    film, first, second = Film(), (170, 220, 1.0), (400, 220, 0.9)
    film.show(first, second)
    assert film.show() is None
    assert film.show(second, seconds=3) is None
    assert len(film.subject.others) == 1
    assert film.show(first, second) == pytest.approx(first[:2], abs=10)
    assert film.subject.person == 0


def test_someone_who_takes_over_is_a_new_person():
    film, first, second = Film(), (170, 220, 1.0), (450, 220, 0.9)
    film.show(first, second)
    assert film.show(second, seconds=6, fps=2) == pytest.approx(second[:2], abs=10)
    assert (film.subject.others, film.subject.person) == ([], 1)


def test_a_face_in_the_background_never_takes_over():
    film, second = Film(), (480, 150, 0.6)
    film.show((200, 220, 1.1), second)
    assert film.show(second, seconds=20, fps=0.5) is None


def test_someone_alone_is_found_again_at_once_after_a_jump():
    film = Film()
    film.show((150, 200, 1))
    assert film.show((480, 260, 1)) == pytest.approx((480, 260), abs=10)


def test_a_small_face_that_walks_in_is_found_within_a_second():
    film = Film()
    assert film.show(size=(1920, 1080)) is None
    assert film.show((1700, 200, 0.5), seconds=1, fps=30, size=(1920, 1080)) == pytest.approx((1700, 200), abs=4)


def test_an_unchanging_empty_scene_is_seldom_searched_but_a_face_is_found_at_once(monkeypatch):
    film, runs, detect = Film(), [], models().detector.detect
    film.show(seconds=1)
    monkeypatch.setattr(models().detector, "detect", lambda *arguments: runs.append(1) or detect(*arguments))
    film.show(seconds=1, fps=60)
    assert len(runs) <= 10
    assert film.show((320, 220, 1), seconds=0.01, fps=100) == pytest.approx((320, 220), abs=10)


@pytest.mark.parametrize("follow", [True, False])
@pytest.mark.parametrize("jump_px", [(130, 0), (0, 110), (0, -90), (80, 80), (40, 30)])
def test_the_face_is_in_the_right_place_on_the_frame_after_a_jump(jump_px, follow):
    film = Film(follow)
    before_px = film.show((260, 220, 1))
    assert film.show((260 + jump_px[0], 220 + jump_px[1], 1)) == pytest.approx(before_px + jump_px, abs=3)
