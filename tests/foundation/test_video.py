import socket
import wave
from fractions import Fraction

import av
import numpy as np
import pytest
from clips import number_of, ramp, write_video
from hypothesis import given
from hypothesis import strategies as st

from oculet import OculetError, read_frames

B_FRAMES = {"x264-params": "bframes=3:b-adapt=0:keyint=10:scenecut=0", "crf": "10"}
QUIET_HEVC = {"x265-params": "log-level=none:pools=none", "crf": "10"}


def read(path, **options):
    source = read_frames(path, **options)
    return list(source), " ".join(source.notes + source.sequence_notes)


@pytest.mark.parametrize("grey", [True, False])
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("b-frames.mp4", {"options": B_FRAMES}),
        ("b-frames.avi", {"options": B_FRAMES}),
        ("b-frames.mkv", {"options": B_FRAMES}),
        ("full-range.mp4", {"prepare": lambda stream: setattr(stream.cctx, "color_range", 2)}),
        ("10-bit.mp4", {"pixels": "yuv420p10le"}),
        ("hevc.mp4", {"codec": "libx265", "options": QUIET_HEVC}),
        ("mjpeg.avi", {"codec": "mjpeg", "pixels": "yuvj422p"}),
        ("mpeg4.avi", {"codec": "mpeg4", "options": {"bf": "2", "qmin": "1", "qmax": "1"}}),
        ("browser.webm", {"codec": "libvpx-vp9", "container": {"container_options": {"live": "1"}}}),
        ("ffv1.mkv", {"codec": "ffv1", "pixels": "gray"}),
        ("raw.avi", {"codec": "rawvideo", "pixels": "bgr24"}),
        ("packed.avi", {"codec": "rawvideo", "pixels": "yuyv422"}),
        ("глаз é [1] %03d.mp4", {}),
    ],
)
def test_every_codec_gives_the_same_levels_and_times(tmp_path, name, settings, grey):
    frames, notes = read(write_video(tmp_path / name, ramp(24, step=8), **settings), grey=grey)
    assert [number_of(frame.image, 8) for frame in frames] == [frame.index for frame in frames] == list(range(24))
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(24) / 25)
    assert frames[0].image.shape == ((48, 64) if grey else (48, 64, 3))
    assert frames[0].image[8, 50].min() > 250
    assert frames[0].image[40, 50].max() < 4
    assert notes == ""


@pytest.mark.parametrize("grey", [True, False])
def test_odd_sizes_and_12_bits_in_16(tmp_path, grey):
    images = ramp(5, 65, 47)
    frames, _ = read(
        write_video(tmp_path / "a.mkv", images.astype(np.uint16) * 16, codec="ffv1", pixels="gray16le"), grey=grey
    )
    assert np.abs(np.atleast_3d(frames[3].image)[..., 0] - images[3].astype(int)).max() <= 1


def test_variable_rate_and_a_late_start_keep_their_times(tmp_path):
    times_ms = [5000, 5033, 5100, 5110, 5200, 5240]
    frames, notes = read(write_video(tmp_path / "a.mkv", ramp(6), times_ms=times_ms, options=B_FRAMES))
    assert [frame.time_s * 1000 for frame in frames] == pytest.approx(times_ms)
    assert notes == ""


def test_fps_replaces_a_nominal_clock(tmp_path):
    frames, _ = read(write_video(tmp_path / "a.mp4", ramp(3)), fps=500)
    assert [frame.time_s for frame in frames] == [0, 0.002, 0.004]


def test_a_bare_stream_has_no_clock(tmp_path):
    frames, notes = read(write_video(tmp_path / "a.h264", ramp(12)))
    assert [frame.index for frame in frames] == list(range(12))
    assert np.isnan([frame.time_s for frame in frames]).all()
    assert "no clock" in notes


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_rotation_tags_are_applied(tmp_path, turns, mirrored):
    image = ramp(1)[0]
    path = write_video(
        tmp_path / "a.mp4", [image], prepare=lambda stream: stream.set_display_rotation(90 * turns, hflip=mirrored)
    )
    expected = np.rot90(image, turns)[:, :: -1 if mirrored else 1]
    assert np.abs(read(path, grey=True)[0][0].image - expected.astype(int)).mean() < 2


def test_wide_pixels_become_square(tmp_path):
    path = write_video(
        tmp_path / "a.mp4", ramp(2), prepare=lambda s: setattr(s.cctx, "sample_aspect_ratio", Fraction(3, 2))
    )
    frames, notes = read(path)
    assert frames[0].image.shape == (48, 96, 3)
    assert "made square" in notes


def test_a_change_of_size_is_followed(tmp_path):
    parts = [write_video(tmp_path / f"{w}.h264", ramp(3, w, 48)).read_bytes() for w in (64, 96)]
    (tmp_path / "a.h264").write_bytes(b"".join(parts))
    frames, notes = read(tmp_path / "a.h264", grey=True, fps=25)
    assert [frame.image.shape[1] for frame in frames] == [64] * 3 + [96] * 3
    assert "size changes at frame 3" in notes


def noisy(count):
    images = ramp(count)
    images[:, 24:, 32:] = np.random.default_rng(0).integers(0, 255, (count, 24, 32))
    return images


DAMAGEABLE = [
    ("a.avi", {"codec": "mjpeg", "pixels": "yuvj420p"}),
    ("b.avi", {"options": B_FRAMES}),
    ("a.mkv", {"options": B_FRAMES}),
    ("a.mp4", {"options": B_FRAMES, "container": {"container_options": {"movflags": "faststart"}}}),
]


def packet_spans(path):
    with av.open(str(path)) as container:
        return [(packet.pos, packet.size) for packet in container.demux() if packet.size]


@pytest.mark.parametrize(("name", "settings"), DAMAGEABLE)
def test_a_truncated_video_gives_what_it_holds_and_says_so(tmp_path, name, settings):
    path = write_video(tmp_path / name, noisy(50), **settings)
    path.write_bytes(path.read_bytes()[: packet_spans(path)[30][0] + 20])
    frames, notes = read(path)
    assert [number_of(frame.image) for frame in frames[:30]] == list(range(30))
    assert [frame.time_s for frame in frames[:30]] == pytest.approx(np.arange(30) / 25)
    assert "truncated" in notes


@pytest.mark.parametrize("chunk_headers_too", [False, True])
@pytest.mark.parametrize(("name", "settings"), DAMAGEABLE)
def test_frames_after_damage_keep_their_times(tmp_path, name, settings, chunk_headers_too):
    path = write_video(tmp_path / name, noisy(50), **settings)
    content, spans = bytearray(path.read_bytes()), packet_spans(path)
    start = spans[22][0] + 4 * name.endswith("mkv")
    size = spans[25][0] - start - 20 if chunk_headers_too else spans[22][1]
    content[start : start + size] = bytes(size)
    path.write_bytes(content)
    frames, notes = read(path)
    assert len(frames) < 50
    assert notes
    for frame in frames[:20] + [frame for frame in frames if frame.time_s >= 30 / 25]:
        assert frame.time_s == pytest.approx(number_of(frame.image) / 25)
    assert frames[-1].index == 49 or name == "a.mkv"


def test_a_wrong_declared_count_loses_nothing(tmp_path):
    path = write_video(tmp_path / "a.avi", ramp(20), codec="mjpeg", pixels="yuvj420p")
    content = bytearray(path.read_bytes())
    content[content.index(b"strh") + 40] = content[content.index(b"avih") + 24] = 7
    path.write_bytes(content)
    assert len(read(path)[0]) == 20


def test_files_that_are_no_video_are_named(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "notes.txt").write_text("words\n" * 500)
    with wave.open(str(tmp_path / "sound.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    causes = {"empty.mp4": "is empty", "notes.txt": "not a video", "sound.wav": "only sound", "gone.mp4": "No such"}
    for name, cause in causes.items():
        with pytest.raises(OculetError, match=cause):
            read_frames(tmp_path / name)


def test_nothing_opens_the_network_or_another_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "other.ts", ramp(3))
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        (tmp_path / "a.m3u8").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n")
        (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile other.ts\n")
        for source in (url, "a.m3u8", "a.mp4", "concat:other.ts|other.ts"):
            with pytest.raises(OculetError):
                read_frames(source)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    write_video(tmp_path / "pipe:0.mp4", ramp(3))
    assert len(read("pipe:0.mp4")[0]) == 3


@pytest.fixture(scope="module")
def clean_videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    return [write_video(folder / name, noisy(12), **settings) for name, settings in DAMAGEABLE]


@given(st.integers(0, 3), st.integers(0, 2**32))
def test_random_damage_gives_frames_in_order_or_a_message(clean_videos, which, seed):
    random = np.random.default_rng(seed)
    content = np.fromfile(clean_videos[which], np.uint8)
    content[(random.random(20) ** 2 * len(content)).astype(int)] = random.integers(0, 256, 20)
    path = clean_videos[which].with_stem("damaged")
    content.tofile(path)
    try:
        frames, _ = read(path, grey=True)
    except OculetError:
        return
    assert (np.diff([frame.index for frame in frames]) > 0).all()


def test_pupil_core_parts_are_joined_on_their_own_clock(tmp_path):
    for stem, start_s in (("eye0", 100.0), ("eye0_001", 90.0), ("eye0_002", 300.0), ("eye1", 7.0)):
        write_video(tmp_path / f"{stem}.mp4", ramp(4))
        np.save(tmp_path / f"{stem}_timestamps.npy", start_s + np.arange(4) / 200)
    frames, notes = read(tmp_path, eye=0)
    assert [frame.index for frame in frames] == list(range(12))
    assert [frame.time_s for frame in frames[3:9:4]] == [100.015, 90.015]
    assert "backwards at frame 4" in notes
    assert "jumps at frame 8" in notes
    assert read(tmp_path / "eye1.mp4")[0][1].time_s == 7.005
    with pytest.raises(OculetError, match="two eye cameras"):
        read_frames(tmp_path)


def test_too_few_timestamps_are_not_made_up(tmp_path):
    write_video(tmp_path / "eye0.mp4", ramp(4))
    np.save(tmp_path / "eye0_timestamps.npy", [1.0, 1.1, 1.2])
    frames, notes = read(tmp_path)
    assert np.isnan(frames[3].time_s)
    assert "4 frames for 3 timestamps" in notes
    np.save(tmp_path / "eye0_timestamps.npy", np.array([{}], dtype=object))
    with pytest.raises(OculetError, match="not a NumPy file of times"):
        read_frames(tmp_path)


def test_a_title_in_another_encoding_is_no_obstacle(tmp_path):
    path = write_video(tmp_path / "a.mkv", ramp(3), prepare=lambda stream: stream.metadata.update(title="cafe-title"))
    path.write_bytes(path.read_bytes().replace(b"cafe-title", "café-title".encode("latin-1")))
    assert len(read(path)[0]) == 3
