import json
from math import nan
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from oculet import OculetError, Recording
from oculet.recording import RecordingWriter


class Sample(NamedTuple):
    frame: int
    time_s: float
    status: str = "ok"
    confidence: float = 1.0
    x_px: float = 1.25
    y_px: float = 2.5
    major_px: float = 30
    minor_px: float = 20
    angle_deg: float = nan
    area_px2: float = 470.5
    file: str = "=banana, 1.png"
    diameter_mm: float | None = None
    detail: object = b"mask"


def samples(count):
    return [Sample(number, 1.7e9 + number / 30) for number in range(count)]


def test_a_saved_recording_loads_whole(tmp_path):
    recording = Recording.from_samples("pupil", samples(5000), {"settings": {"a": np.float32(0.5), "b": nan}})
    recording.save(tmp_path / "new" / "a.csv")
    loaded = Recording.load(tmp_path / "new" / "a.csv")
    pd.testing.assert_frame_equal(loaded.to_pandas(), recording.to_pandas(), rtol=1e-15, atol=0)
    assert list(loaded.columns) == list(Sample._fields[:-2])
    assert (loaded.kind, loaded.metadata["settings"]) == ("pupil", {"a": 0.5, "b": None})
    assert ",20,,470.5," in (tmp_path / "new" / "a.csv").read_text()


def test_a_recording_opens_after_a_spreadsheet_and_without_its_sidecar(tmp_path):
    recording = Recording.from_samples("pupil", samples(3))
    table = recording.to_pandas().rename(columns=str.upper).assign(STATUS="OK")
    (tmp_path / "a.csv").write_text("Subject 4\n" + table.to_csv(sep=";", decimal=",", index=False), "utf-8-sig")
    pd.testing.assert_frame_equal(Recording.load(tmp_path / "a.csv").to_pandas(), recording.to_pandas())


def test_saving_keeps_a_different_earlier_result_unless_asked(tmp_path):
    path = tmp_path / "a.csv"
    first, second = (Recording.from_samples("pupil", samples(count)) for count in (2, 3))
    first.save(path)
    first.save(path)
    for other in (second, first.with_metadata(notes=["new"])):
        with pytest.raises(OculetError, match="already exists"):
            other.save(path)
    assert len(Recording.load(path)) == 2
    second.save(path, overwrite=True)
    assert len(Recording.load(path)) == 3
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.csv", "a.csv.json"]


@pytest.mark.parametrize(
    ("sidecar", "cause"),
    [
        (json.dumps({"format": "oculet-recording", "format_version": 2}), "recording format version 2"),
        (json.dumps({"format": "oculet-recording", "format_version": 1, "source": 3}), "its source"),
        (json.dumps({"format": "oculet-calibration"}), "not an oculet recording"),
        ("[" * 100_000, "not valid JSON"),
        ("[" * 50 + "]" * 50, "nested deeper"),
    ],
    ids=range(5),
)
def test_a_wrong_sidecar_is_refused_by_name(tmp_path, sidecar, cause):
    Recording.from_samples("pupil", samples(1)).save(tmp_path / "a.csv")
    (tmp_path / "a.csv.json").write_text(sidecar)
    with pytest.raises(OculetError, match=cause):
        Recording.load(tmp_path / "a.csv")


@pytest.mark.parametrize("count", [0, 7])
def test_the_writer_gives_the_same_files_as_saving(tmp_path, count):
    with RecordingWriter(tmp_path / "a.csv", "pupil", {"notes": []}) as writer:
        for sample in samples(count):
            writer.append(sample)
    Recording.from_samples("pupil", samples(count), {"notes": []}).save(tmp_path / "b.csv")
    assert len(Recording.load(tmp_path / "a.csv")) == count
    assert len(list(tmp_path.iterdir())) == 4
    for suffix in (".csv", ".csv.json"):
        assert (tmp_path / f"a{suffix}").read_bytes() == (tmp_path / f"b{suffix}").read_bytes()


def test_an_interrupted_writer_leaves_whole_rows_marked_as_partial(tmp_path):
    with pytest.raises(KeyboardInterrupt), RecordingWriter(tmp_path / "a.csv", "pupil", {}) as writer:
        for sample in samples(4):
            writer.append(sample)
        raise KeyboardInterrupt
    with (tmp_path / "a.partial.csv").open("a") as file:
        file.write("4,17,ok,1,1")
    partial = Recording.load(tmp_path / "a.partial.csv")
    assert (len(partial), partial.metadata["partial"]) == (4, True)
    assert not (tmp_path / "a.csv").exists()
