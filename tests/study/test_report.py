import base64
import re
from html.parser import HTMLParser
from urllib.parse import unquote

import av
import cv2
import numpy as np
import pytest

from oculet.analysis import with_markers
from oculet.recording import sidecar_path
from oculet.report import write_report


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))
        photos = (address.partition(",")[2] for address in self.addresses if address.startswith("data:image/jpeg"))
        self.photos = [cv2.imdecode(np.frombuffer(base64.b64decode(photo), np.uint8), 1) for photo in photos]

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """Sixty frames at 30 fps, each as bright as three times its number."""
    path = tmp_path_factory.mktemp("video") / "clip.mp4"
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 30, {"g": "12", "crf": "10"}, width=320, height=240)
        for number in range(60):
            container.mux(
                stream.encode(av.VideoFrame.from_ndarray(np.full((240, 320, 3), 3 * number, np.uint8), "rgb24"))
            )
        container.mux(stream.encode())
    return path


def filmed(recording, video, **source):
    confidence = np.where(recording["frame"] == 41, 0.11, recording["confidence"])
    source = {"kind": "video", "path": str(video), "width_px": 320, "height_px": 240} | source
    return recording.with_columns(confidence=confidence).with_metadata(source=source)


def test_a_page_stands_alone_and_keeps_text_as_text(run, saved, pupil, tmp_path):
    attack = '<script src="x">$\\bad$</script>'
    recording = with_markers(pupil(periods=[(2, 2.2, "closed")]), [{"time_s": 1, "label": attack}])
    path = saved(
        recording.with_metadata(notes=[attack], settings={attack: attack}, models={"pupil": "ab" * 32}), "<b>.csv"
    )
    outcome = run("report", path, "-o", tmp_path / "report.html")
    page = Page(tmp_path / "report.html")
    assert outcome.code == 0 and "check" in outcome.out
    assert not page.tags & {"script", "b", "link"} and attack in page.text
    assert page.addresses and all(address.startswith("data:") for address in page.addresses)
    assert all(words in page.text for words in ("pupil abababababab", "low-pass filtered at 4 Hz", "2.0% of frames"))
    assert "already exists" in run("report", path, "-o", tmp_path / "report.html").err
    assert "is an input" in run("report", path, "-o", sidecar_path(path), "--overwrite").err


@pytest.mark.parametrize("source", [{}, {"fps": 30}], ids=["seeking", "counting"])
def test_the_least_confident_frame_is_shown_with_its_fit(pupil, video, tmp_path, source):
    write_report(filmed(pupil(30, 2), video, **source), tmp_path / "report.html")
    page = Page(tmp_path / "report.html")
    assert "confidence 0.11, frame\xa041" in page.text
    photo = page.photos[0].astype(int)
    assert np.median(photo) == pytest.approx(3 * 41, abs=1.4)
    rows, columns = np.nonzero(photo[..., 2] - photo[..., 1] > 30)
    # The view is 160 px wide, from (20, 0), and is drawn 256 px wide.
    assert (columns.mean(), rows.mean()) == pytest.approx((80 * 1.6, 60 * 1.6), abs=2)


def test_faces_are_shown_only_on_request(gaze, video, tmp_path):
    recording = filmed(gaze(points_px=[(400, 300), (900, 300)]), video)
    write_report(recording, tmp_path / "without.html")
    write_report(recording, tmp_path / "with.html", faces=True)
    assert not Page(tmp_path / "without.html").photos and Page(tmp_path / "with.html").photos


def test_another_video_is_not_passed_off_as_the_source(pupil, video, tmp_path):
    write_report(filmed(pupil(30, 2), video, width_px=640), tmp_path / "report.html")
    page = Page(tmp_path / "report.html")
    assert not page.photos and "not the video that was tracked" in page.text


def test_the_index_puts_the_worst_first(run, saved, pupil, gaze, two_eyes, stills, uncalibrated, tmp_path):
    study = {
        "a fine #1": pupil(),
        "b/one eye poor": two_eyes(pupil(), pupil(periods=[(1, 6, "no_pupil")])),
        "c/no face": gaze(periods=[(0, 4, "no_face")]),
        "d patchy": pupil(periods=[(1, 3, "no_pupil")]),
        "e stills": stills,
        "f uncalibrated": uncalibrated,
    }
    for name, recording in study.items():
        saved(recording, f"study/{name}.csv")
    sidecar_path(tmp_path / "study/d patchy.csv").unlink()
    (tmp_path / "study/targets.csv").write_text("frame,x_px,y_px\n0,1,1\n")
    (tmp_path / "study/z broken.csv").write_text("frame,status,confidence\n")
    outcome = run("report", tmp_path / "study", "-o", tmp_path / "reports")
    index = Page(tmp_path / "reports/index.html")
    assert outcome.code == 1 and "z broken.csv has no column named time_s" in outcome.err
    assert "".join(address[2] for address in index.addresses) == "cbdfea"
    assert all((tmp_path / "reports" / unquote(address)).is_file() for address in index.addresses)
    assert index.text.index("z broken") < index.text.index("c/no face")


def test_a_long_noisy_recording_makes_a_small_page(pupil, tmp_path):
    periods = [(start_s, start_s + 0.2, "closed") for start_s in range(2, 600, 4)]
    verdict = write_report(pupil(200, 600, noise=1.2, periods=periods), tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size < 1e6
    assert re.fullmatch(r"Diameter noise: (2\.9|3\.0)\d%, where under 2.00% is good.", *verdict.concerns)
