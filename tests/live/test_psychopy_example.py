import runpy
import sys
from pathlib import Path
from unittest.mock import MagicMock

import oculet


def test_the_example_calibrates_and_records(monkeypatch, tmp_path, capsys):
    """With a stand-in for PsychoPy's window, which needs a display."""
    trackers, real = [], oculet.LiveTracker

    def make_tracker(*arguments, **options):
        trackers.append(real(*arguments, fps=15, **options))
        return trackers[0]

    def wait_for_a_few_samples(*_, **__):
        settled_s = trackers[0].now_s() + 0.45
        settled = (sample for sample in trackers[0].samples() if sample.time_s > settled_s and sample.status == "ok")
        for _ in range(4):
            next(settled)

    psychopy = MagicMock()
    window, dot = psychopy.visual.Window.return_value, psychopy.visual.Circle.return_value
    window.size = (1920, 1080)
    window.callOnFlip.side_effect = lambda function, *arguments: function(*arguments)
    psychopy.core.wait.side_effect = wait_for_a_few_samples
    psychopy.event.getKeys.side_effect = lambda keys: (next(trackers[0].samples()) and dot.draw.call_count > 15) * keys
    monkeypatch.setitem(sys.modules, "psychopy", psychopy)
    monkeypatch.setattr(oculet, "LiveTracker", make_tracker)
    monkeypatch.setattr(sys, "argv", ["psychopy_gaze.py", "simulated"])
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(Path(__file__).parents[2] / "examples/psychopy_gaze.py"))

    assert "4 validation targets" in capsys.readouterr().out
    recording = oculet.Recording.load(next(tmp_path.glob("gaze_*.csv")))
    assert [marker["label"] for marker in recording.metadata["markers"]] == ["trial start", "trial end"]
    assert recording.metadata["calibration"]["quality"]["error_deg"] < 3
