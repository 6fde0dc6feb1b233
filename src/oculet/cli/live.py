"""`oculet live`."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from oculet.cli.options import CameraFile, FovDeg, Mirrored, MmPerPx, ModelFile, Regions, parse_numbers, parse_regions
from oculet.errors import OculetError

if TYPE_CHECKING:
    from oculet.geometry.screen import Screen
    from oculet.live import LiveTracker

OPENGAZE_PORT = 4242


def command(
    source: Annotated[
        str | None,
        typer.Option(
            metavar="0|FILE|simulated",
            help="A camera number, a video to replay at its own pace, or a simulated participant.  [default: 0]",
        ),
    ] = None,
    pupil: Annotated[bool, typer.Option("--pupil", help="Measure the pupil in a close-up of an eye.")] = False,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, metavar="N", help="The page's port.  [default: 8642, or a free one]")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the page's address.")] = False,
    lsl: Annotated[bool, typer.Option("--lsl", help="Send samples and markers to Lab Streaming Layer.")] = False,
    opengaze: Annotated[
        bool, typer.Option("--opengaze", help="Serve the Open Gaze API, as a Gazepoint tracker does.")
    ] = False,
    opengaze_port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="Its port.")] = OPENGAZE_PORT,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for calibrations and recordings.")
    ] = Path("oculet-live"),
    record: Annotated[
        str | None, typer.Option(metavar="NAME", help="Record from the first frame, to DIR/recordings/NAME.csv.")
    ] = None,
    video: Annotated[bool, typer.Option("--video", help="With --record, save the camera's video too.")] = False,
    calibration: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="Start with a calibration that was saved earlier.")
    ] = None,
    screen: Annotated[
        str | None, typer.Option(metavar="1920x1080", help="The screen in pixels, for Open Gaze clients.")
    ] = None,
    screen_mm: Annotated[str | None, typer.Option(metavar="344x194", help="Its visible area in mm.")] = None,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(metavar="URL", help="Let web pages from here, such as http://localhost:8000, open the stream."),
    ] = None,
    loop: Annotated[bool, typer.Option("--loop", help="Replay the file again and again.")] = False,
    fps: Annotated[
        float | None, typer.Option(metavar="N", help="The rate to ask of a camera, or to replay a file at.")
    ] = None,
    camera: CameraFile = None,
    fov: FovDeg = None,
    mirrored: Mirrored = False,
    roi: Regions = None,
    eyes: Annotated[int, typer.Option(min=1, max=2, metavar="N", help="With --pupil, how many to find.")] = 1,
    mm_per_px: MmPerPx = None,
    model: ModelFile = None,
) -> None:
    """Track from a camera as it runs: calibrate, watch and record on a local page, and stream to other programs.

    Without a camera, try `oculet live --source simulated`. Ctrl-C finishes any recording and stops.
    """
    import signal
    import sys
    import webbrowser

    from oculet.live import LiveTracker
    from oculet.live.hints import HINTS, seeks_pupil_in_face
    from oculet.live.library import Library
    from oculet.live.server import LiveServer
    from oculet.sources import camera_number

    for_gaze = {"camera": camera, "fov_deg": fov, "mirrored": mirrored or None}
    for_pupil = {"roi": parse_regions(roi), "eyes": eyes if eyes > 1 else None, "mm_per_px": mm_per_px}
    if pupil and _given({**for_gaze, "calibration": calibration, "screen": screen or screen_mm}):
        raise OculetError("--calibration, --screen, --camera, --fov and --mirrored are for gaze, not for --pupil")
    if not pupil and _given(for_pupil):
        raise OculetError("--roi, --eyes and --mm-per-px need --pupil")
    if video and not record:
        raise OculetError("--video needs --record")
    library = Library(output)
    recording = library.new_recording(record) if record else None
    number = camera_number(source or 0)
    tracker = LiveTracker(
        str(source) if number is None else number,
        pupil=pupil,
        screen=_screen(screen, screen_mm),
        calibration=library.find_calibration(calibration) if calibration else None,
        fps=fps,
        loop=loop,
        **_given({**(for_pupil if pupil else for_gaze), "model": model}),
    )
    server = LiveServer(
        tracker,
        library,
        port=port,
        opengaze_port=opengaze_port if opengaze else None,
        lsl=lsl,
        stream_origins=allow_origin or (),
        mirrored=mirrored,
    )
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt), server:
            try:
                tracker.start(record=recording, video=video)
            except OculetError:
                # If no source was asked for, the page says what is wrong and offers others.
                if source is not None or no_browser or record:
                    raise
            print(f"Page:      {server.page_url}\nStream:    {server.stream_url}")
            if opengaze:
                print(f"Open Gaze: 127.0.0.1:{server.opengaze_port}")
            print("LSL:       oculet, oculet-markers\n" * lsl + "Press Ctrl-C to stop.", flush=True)
            if not no_browser and not webbrowser.open(server.page_url):
                print("No browser could be opened; open the page's address yourself.", file=sys.stderr)
            if seeks_pupil_in_face(tracker):
                print(f"oculet: {HINTS['whole_face']}", file=sys.stderr)
            _watch(tracker)
    finally:
        signal.signal(signal.SIGTERM, usual)
        recorder = tracker.recorder
        tracker.close()
        if recorder:
            print(f"Saved {recorder.path}")


def _watch(tracker: "LiveTracker") -> None:
    """Tell the terminal too when the source fails or ends. Only an interrupt returns."""
    import sys
    import time

    told = ""
    while True:
        recorder = tracker.recorder
        news = str(tracker.error or (recorder and recorder.error) or "")
        if not news and not tracker.running and tracker.feed and tracker.feed.kind == "replay":
            news = f"{tracker.feed.name} has ended"
        if news and news != told:
            print(f"oculet: {news}", file=sys.stderr, flush=True)
        told = news
        time.sleep(0.25)


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _screen(pixels: str | None, millimetres: str | None) -> "Screen | None":
    from oculet.geometry.screen import Screen

    if pixels is None and millimetres is None:
        return None
    if pixels is None or millimetres is None:
        raise OculetError("give both --screen and --screen-mm")
    width_px, height_px = map(round, parse_numbers(pixels, "--screen", "1920x1080"))
    return Screen(width_px, height_px, *parse_numbers(millimetres, "--screen-mm", "344x194"))
