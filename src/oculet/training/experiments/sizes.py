"""How much each experiment renders and trains."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Size:
    # Ko: the plain autoencoder's frame and first channels, its training, and the rendered sequences.
    frame_px: tuple[int, int]
    channels: int
    steps: int
    training_sequences: int
    test_sequences: int
    test_frames: int
    # Gudi: rendered people to train on, and others to calibrate, each with a static and a moving sitting.
    people: int
    frames_per_sitting: int
    desk_people: int
    desk_frames: int
    epochs: dict[str, int]
    # For each network, the inputs to train it on, and how many of the five folds.
    folds: dict[str, dict[str, int]]
    timed_inputs: tuple[str, ...]
    point_counts: tuple[int, ...]
    draws: int
    # The share of the usual steps that fine-tuning takes.
    tuning_share: float = 1.0
    # The network on 30x18 crops whose gaze is calibrated.
    small_network: str = "default"


_INPUTS = ("eye-30x18", "eye-60x32", "eyes-90x30", "eyes-180x60", "face-112", "face-224")
_POINTS = (1, 2, 3, 4, 5, 6, 9, 12, 16, 25, 50, 100)

SIZES = {
    "tiny": Size(
        frame_px=(48, 32),
        channels=4,
        steps=3,
        training_sequences=4,
        test_sequences=1,
        test_frames=30,
        people=5,
        frames_per_sitting=2,
        desk_people=1,
        desk_frames=10,
        epochs={"default": 1},
        folds={"default": {"eye-30x18": 1}, "vgg16": {}},
        timed_inputs=_INPUTS[:1],
        point_counts=(2, 6),
        draws=1,
        tuning_share=0.005,
    ),
    "small": Size(
        frame_px=(96, 72),
        channels=8,
        steps=1000,
        training_sequences=800,
        test_sequences=20,
        test_frames=120,
        people=50,
        frames_per_sitting=20,
        desk_people=5,
        desk_frames=140,
        epochs={"default": 10, "vgg16": 2},
        folds={"default": dict(zip(_INPUTS, (5, 5, 5, 1, 1, 0), strict=True)), "vgg16": {"eye-30x18": 1}},
        timed_inputs=_INPUTS,
        point_counts=_POINTS,
        draws=1,
    ),
    "full": Size(
        frame_px=(640, 480),
        channels=32,
        steps=20_000,
        training_sequences=1500,
        test_sequences=100,
        test_frames=300,
        people=15,
        frames_per_sitting=1250,
        desk_people=14,
        desk_frames=1000,
        epochs={"default": 100, "vgg16": 100},
        folds={network: dict.fromkeys(_INPUTS, 5) for network in ("default", "vgg16")},
        timed_inputs=_INPUTS,
        point_counts=_POINTS,
        draws=10,
        small_network="vgg16",
    ),
}
