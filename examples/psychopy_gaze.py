"""Calibrate in a PsychoPy window, then run a gaze-contingent trial with markers.

python psychopy_gaze.py             with the first camera
python psychopy_gaze.py simulated   without one
"""

import sys
import time

from psychopy import core, event, visual

import oculet

SCREEN_MM = (344, 194)  # Measure the visible area of yours.
CALIBRATION_POINTS = [(x, y) for y in (0.1, 0.5, 0.9) for x in (0.1, 0.5, 0.9)]
VALIDATION_POINTS = [(0.25, 0.25), (0.75, 0.25), (0.75, 0.75), (0.25, 0.75)]
TARGET_S = 1.4
TRIAL_S = 10

# "norm" units run from -1 to 1 with y up, on any display. oculet counts pixels from the top left.
window = visual.Window(fullscr=True, units="norm", color="grey")
width_px, height_px = map(int, window.size)
dot = visual.Circle(window, size=(30 / width_px, 30 / height_px), radius=1, fillColor="white", lineColor="black")


def draw_dot(x_px, y_px):
    dot.pos = (2 * x_px / width_px - 1, 1 - 2 * y_px / height_px)
    dot.draw()


def show_targets(tracker, points):
    for x, y in points:
        draw_dot(x * width_px, y * height_px)
        window.flip()
        tracker.show_target(x * width_px, y * height_px)
        # A busy wait would starve the tracking thread.
        core.wait(TARGET_S, hogCPUperiod=0)


screen = oculet.Screen(width_px, height_px, *SCREEN_MM)
with oculet.LiveTracker(sys.argv[1] if len(sys.argv) > 1 else 0, screen=screen) as tracker:
    show_targets(tracker, CALIBRATION_POINTS)
    tracker.calibrate()
    show_targets(tracker, VALIDATION_POINTS)
    print(tracker.validate())

    tracker.start_recording(time.strftime("gaze_%Y-%m-%d_%H-%M-%S.csv"))
    window.callOnFlip(tracker.mark, "trial start")
    end_s = tracker.now_s() + TRIAL_S
    while tracker.now_s() < end_s and not event.getKeys(["escape"]):
        sample = tracker.latest()
        if sample and sample.status == "ok":
            draw_dot(sample.smooth_x_px, sample.smooth_y_px)
        window.flip()
    tracker.mark("trial end")
    print("Saved", tracker.stop_recording())
window.close()
