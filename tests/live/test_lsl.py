import math
import uuid

import pytest

from oculet import Calibration, LiveTracker

LOOPBACK_ONLY = """
[ports]
IPv6 = disable
[multicast]
ResolveScope = machine
ListenAddress = 127.0.0.1
AddressesOverride = {{127.0.0.1}}
[lab]
KnownPeers = {{127.0.0.1}}
SessionID = {session}
[log]
level = -2
"""


@pytest.fixture(scope="module")
def pylsl(tmp_path_factory):
    """liblsl reads its settings once, on first use."""
    settings = tmp_path_factory.mktemp("lsl") / "lsl_api.cfg"
    settings.write_text(LOOPBACK_ONLY.format(session=uuid.uuid4().hex))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LSLAPICFG", str(settings))
        import pylsl

        yield pylsl


def open_inlet(pylsl, name):
    [found] = pylsl.resolve_byprop("name", name, timeout=60)
    inlet = pylsl.StreamInlet(found, recover=False)
    inlet.open_stream(60)
    return inlet


def test_gaze_arrives_with_its_metadata_and_capture_time(pylsl, hand_fed, serve, screen, face, blank):
    source = hand_fed(calibration=Calibration.uncalibrated(screen))
    tracker = source.tracker
    serve(tracker, lsl=True)
    gaze, markers = open_inlet(pylsl, "oculet"), open_inlet(pylsl, "oculet-markers")
    info = gaze.info(60)
    labels = info.get_channel_labels()
    assert (info.type(), info.channel_format()) == ("Gaze", pylsl.cf_double64)
    assert (info.get_channel_types()[:2], info.get_channel_units()[0]) == (["ScreenX", "ScreenY"], "pixels")
    assert info.desc().child("acquisition").child_value("manufacturer") == "oculet"

    before_s = pylsl.local_clock()
    source.send(face)
    sample = tracker.latest(max_age_s=600)
    source.send(blank)
    tracker.mark("cue é", sample.time_s - 5)
    (seen, seen_s), (lost, lost_s) = gaze.pull_sample(60), gaze.pull_sample(60)
    seen, lost = (dict(zip(labels, values, strict=True)) for values in (seen, lost))
    assert (seen["screen_x_px"], seen["frame"], seen["calibrated"]) == (sample.screen_x_px, 1, 0)
    assert math.isnan(lost["screen_x_px"])
    assert before_s - 0.001 < seen_s < pylsl.local_clock()
    assert lost_s - seen_s == pytest.approx(tracker.newest[0].time_s - sample.time_s, abs=2e-4)
    assert markers.pull_sample(60) == (["cue é"], pytest.approx(seen_s - 5, abs=2e-4))


def test_two_pupils_share_one_sample(pylsl, cleanup, serve):
    regions = [(40, 30, 300, 230), (0, 0, 30, 30)]
    serve(cleanup.enter_context(LiveTracker("simulated", pupil=True, roi=regions)), lsl=True)
    inlet = open_inlet(pylsl, "oculet")
    labels = inlet.info(60).get_channel_labels()
    while math.isnan((values := dict(zip(labels, inlet.pull_sample(60)[0], strict=True)))["major_px_0"]):
        pass
    assert 20 < values["major_px_0"] < 150
    assert math.isnan(values["diameter_mm_0"])
    assert values["frame_0"] == values["frame_1"]
