"""Calibration error in mm on a simulated rig, by the camera's place and the error in its focal length.

    python benchmarks/calibration_accuracy.py

Nine targets are shown to a still head. Rays are true but for the focal length, so this measures the geometry alone.
"""

import numpy as np

from oculet import Calibration
from oculet.synthetic.rig import CAMERAS, Rig, grid_px, targets_by_frame


def errors_mm(rig, method):
    """With the head still, and then swaying, on other targets."""
    shown_px, other_px = grid_px(rig.screen, 3, 3), grid_px(rig.screen, 20, 15)
    calibration = Calibration.fit(rig.record(shown_px), targets_by_frame(shown_px), rig.screen, method, report=False)
    tests = (calibration.apply(rig.record(other_px, moving=moving)) for moving in (False, True))
    misses_px = (np.column_stack([test["screen_x_px"], test["screen_y_px"]]) - other_px for test in tests)
    return " / ".join(f"{np.hypot(*(miss * rig.screen.mm_per_px).T).mean():.1f}" for miss in misses_px)


def main():
    rigs = {f"Camera {place}": Rig(camera=camera) for place, camera in CAMERAS.items()}
    rigs |= {f"Above, focal length x{scale}": Rig(focal_scale=scale) for scale in (0.75, 1.25)}
    methods = ("hybrid", "hybrid-paper", "ridge")
    print("| Still / swaying head |", " | ".join(f"`{method}`" for method in methods), "|\n|---|---|---|---|")
    for name, rig in rigs.items():
        print(f"| {name} |", " | ".join(errors_mm(rig, method) for method in methods), "|")


if __name__ == "__main__":
    main()
