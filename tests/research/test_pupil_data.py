from typing import NamedTuple

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculet.errors import OculetError
from oculet.training.datasets.pupil import read_pupil_sets
from oculet.training.datasets.splits import choose, deal, hold_out

HEADER = "frame,file,visible,x_px,y_px,major_px,minor_px,angle_deg\n"


def disc(value=255, radius=10):
    return cv2.circle(np.zeros((60, 80), np.uint8), (30, 20), radius, value, -1)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            (folder / name).write_text(content)
        else:
            cv2.imwrite(str(folder / name), content)
    return folder


def labels_of(folder):
    (one,) = read_pupil_sets(folder)
    return {frame.file: label for frame, label in one.read()}


@pytest.mark.parametrize(
    "mask_name, image_name",
    [
        ("masks/a.png", "images/a.bmp"),
        ("Masks/A_mask.png", "Images/a.png"),
        ("a_mask.png", "a.png"),
        ("a.png", "a.jpg"),
    ],
)
def test_a_mask_is_found_and_gives_its_ellipse(tmp_path, mask_name, image_name):
    (label,) = labels_of(write(tmp_path, {mask_name: disc(1), image_name: disc()})).values()
    assert label.ellipse[:4] == pytest.approx((30, 20, 20, 20), abs=0.3)
    assert read_pupil_sets(tmp_path)[0].stills


def test_the_ganzin_layout_is_a_sequence_in_numeric_order(tmp_path):
    magenta = np.dstack([disc(), disc(0), disc()])
    files = {f"S3/01/{number}.jpg": disc() for number in range(12)} | {"S4/01/0.jpg": disc()}
    write(tmp_path, files | {"S3/01/2.png": magenta, "S3/01/10.png": disc(0)})
    (one,) = read_pupil_sets(tmp_path)
    assert (one.name, one.subject, one.stills) == ("S3/01", "S3", False)
    assert [(frame.index, label.visible) for frame, label in one.read()] == [(2, True), (10, False)]
    assert len(list(one.read(all_between=True))) == 12


@pytest.mark.parametrize(
    "mask, message",
    [(255 - disc(), "inverted"), (disc(2, 18) + disc(1), "several classes"), (disc()[:50], "not the size")],
)
def test_a_doubtful_mask_is_refused(tmp_path, mask, message):
    with pytest.raises(OculetError, match=message):
        labels_of(write(tmp_path, {"a.jpg": disc(), "a.png": mask}))


@pytest.mark.parametrize(
    "table",
    [
        HEADER + "0,a.png,1,30.5,20,22,18,10\n1,b.png,0,,,,,\n2,c.png,,,,,,\n",
        "My labels\n\nFile;Visible;X px;Y px;Major px;Minor px;Angle deg\n"
        "B.PNG;no\n\nimages/a.png;TRUE;30,5;20;22;18;10\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, table):
    write(tmp_path, {"labels.csv": table} | {f"images/{name}.png": disc() for name in "abc"})
    labels = labels_of(tmp_path)
    assert {name: label.visible for name, label in labels.items()} == {"a.png": True, "b.png": False}
    assert labels["a.png"].ellipse == (30.5, 20, 22, 18, 10)


@pytest.mark.parametrize(
    "rows, message",
    [
        ("0,z.png,1,1,1,2,2,0", "z.png, which is missing"),
        ("0,,1,1,1,2,2,0\n0,,1,1,1,2,2,0", "line 3: this frame has two rows"),
        ("1,,1,1,1,2,2,0", "count from 0"),
        ("0,,maybe,1,1,2,2,0", "visible must be"),
        ("0,,1,1,1,4,,0", "an ellipse needs"),
        ("0,,,,,,,", "labels no frame"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, rows, message):
    with pytest.raises(OculetError, match=message):
        read_pupil_sets(write(tmp_path, {"labels.csv": HEADER + rows, "images/a.png": disc()}))


def test_a_subject_column_divides_a_set(tmp_path):
    table = "file,subject,x_px,y_px\na.png,ann,1,1\nb.png,bo,2,2\n"
    sets = read_pupil_sets(write(tmp_path, {"labels.csv": table, "a.png": disc(), "b.png": disc()}))
    assert [list(one.labels) for one in choose(sets, ["BO"])] == [[1]]
    with pytest.raises(OculetError, match="the subjects are ann, bo"):
        choose(sets, ["ann,cy"])


class Named(NamedTuple):
    name: str
    subject: str


@given(st.lists(st.sampled_from("abcd"), min_size=2, max_size=12), st.floats(0.01, 0.99), st.integers(0, 99))
def test_no_subject_is_on_both_sides(subjects, share, seed):
    sets = [Named(f"{subject}/{number}", subject) for number, subject in enumerate(subjects)]
    training, held = hold_out(sets, share, seed)
    assert training and held and sorted(training + held) == sorted(sets)
    assert len(set(subjects)) == 1 or not {one.subject for one in training} & {one.subject for one in held}
    assert sorted(name for fold in deal(subjects, 3, seed) for name in fold) == sorted(set(subjects))
