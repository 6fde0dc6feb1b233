import struct
import zlib
from contextlib import suppress

import cv2
import numpy as np
import PIL.Image
import pytest
from clips import number_of, ramp
from hypothesis import given
from hypothesis import strategies as st

from oculet import OculetError, read_frames
from oculet.images import to_grey, to_rgb

GREY = ramp(3)[2]
RGB = np.dstack([GREY] * 3)


@pytest.mark.parametrize(
    "image",
    [
        GREY[:, :, None],
        RGB,
        np.dstack([RGB, np.zeros_like(GREY)]),
        GREY / 255,
        GREY.astype(np.float32),
        GREY.astype(np.int64),
        GREY.astype(np.uint16) * 257,
        (GREY * (4095 / 255)).astype(">u2"),
        np.asfortranarray(RGB),
        np.repeat(GREY, 2, axis=1)[:, ::2],
        np.broadcast_to(GREY[:, :, None], RGB.shape),
    ],
)
def test_every_kind_of_array_gives_the_same_picture(image):
    assert np.array_equal(to_grey(image), GREY)
    assert np.array_equal(to_rgb(image), RGB)
    assert to_grey(image).flags.c_contiguous


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (None, "NumPy array"),
        (np.zeros((3, 48, 64), np.uint8), "shape"),
        (np.zeros((0, 64), np.uint8), "at least"),
        (np.broadcast_to(np.uint8(0), (20_000, 20_000)), "limit"),
        (GREY > 0, "integers or floats"),
        (np.full((48, 64), np.nan), "finite"),
        (GREY / 127.5 - 1, "values from -1"),
    ],
)
def test_other_arrays_are_refused(image, cause):
    with pytest.raises(OculetError, match=cause):
        to_grey(image)


def test_a_folder_is_read_in_natural_order_without_strays_or_times(tmp_path):
    names = ["f1.png", "F2.JPG", "f9.tif", "f10.Bmp", "f100.jpeg"]
    for name, image in zip(names, ramp(5), strict=True):
        PIL.Image.fromarray(image).save(tmp_path / name)
    for stray in ("Thumbs.db", "._f1.png", "notes.txt"):
        (tmp_path / stray).write_text("stray")
    source = read_frames(tmp_path)
    frames = list(source)
    assert [(frame.file, number_of(frame.image)) for frame in frames] == list(zip(names, range(5), strict=True))
    assert np.isnan([frame.time_s for frame in frames]).all()
    assert "no clock" in source.sequence_notes[0]
    assert [frame.time_s for frame in read_frames(tmp_path, fps=10)] == [0, 0.1, 0.2, 0.3, 0.4]


def test_a_damaged_image_keeps_its_place_and_masks_are_left_out(tmp_path):
    for number, image in enumerate(ramp(3)):
        cv2.imwrite(tmp_path / f"{number}.jpg", image)
        cv2.imwrite(tmp_path / f"{number}.png", image * 0)
    (tmp_path / "1.jpg").write_bytes(b"damaged")
    source = read_frames(tmp_path, fps=10)
    assert [(frame.file, frame.time_s) for frame in source] == [("0.jpg", 0), ("2.jpg", 0.2)]
    assert "masks" in source.notes[0]
    assert "1.jpg" in source.notes[1]


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
def test_exif_rotation_and_colour_order(tmp_path, name):
    red = RGB * np.uint8([1, 0, 0])
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.fromarray(np.rot90(red)).save(tmp_path / name, exif=exif, quality=98)
    assert np.abs(next(read_frames(tmp_path)).image - red.astype(int)).mean() < 3


@pytest.mark.parametrize("channels", [1, 3])
def test_a_12_bit_stack_keeps_one_scale_through_dark_frames(tmp_path, channels):
    pages = [np.dstack([page] * channels).astype(np.uint16) * 16 for page in (GREY, GREY // 8, GREY)]
    cv2.imwritemulti(tmp_path / "a.tif", pages)
    assert [frame.image.max() for frame in read_frames(tmp_path / "a.tif", grey=True)] == [254, 31, 254]


@pytest.mark.parametrize("compression", [1, 5])
def test_a_truncated_stack_gives_its_whole_pages_and_says_so(tmp_path, compression):
    path = tmp_path / "a.tif"
    cv2.imwritemulti(path, list(ramp(9)), (cv2.IMWRITE_TIFF_COMPRESSION, compression))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    source = read_frames(path)
    assert [number_of(frame.image) for frame in source] == [0, 1, 2, 3]
    assert "truncated" in source.notes[0]


@pytest.mark.parametrize("options", [{}, {"big_tiff": True}, {"compression": "tiff_adobe_deflate"}])
@pytest.mark.parametrize("dtype", ["u1", ">u2"])
def test_each_kind_of_stack_gives_its_pages_in_order(tmp_path, options, dtype):
    first, *others = (PIL.Image.fromarray(page.astype(dtype)) for page in ramp(5))
    first.save(tmp_path / "a.tif", save_all=True, append_images=others, **options)
    assert [number_of(frame.image) for frame in read_frames(tmp_path / "a.tif")] == [0, 1, 2, 3, 4]


def test_the_pages_of_a_stack_are_turned_upright(tmp_path):
    first, *others = map(PIL.Image.fromarray, ramp(3))
    first.save(tmp_path / "a.tif", save_all=True, append_images=others, tiffinfo={274: 3})
    np.testing.assert_array_equal([f.image for f in read_frames(tmp_path / "a.tif", grey=True)], ramp(3)[:, ::-1, ::-1])


@given(st.integers(0, 2**32 - 1))
def test_a_damaged_stack_gives_pages_or_a_message(tmp_path_factory, seed):
    path, random = tmp_path_factory.getbasetemp() / "damaged.tif", np.random.default_rng(seed)
    cv2.imwritemulti(path, list(ramp(4, 8, 8)), (cv2.IMWRITE_TIFF_COMPRESSION, 1))
    content = np.fromfile(path, np.uint8)
    content[random.integers(len(content), size=6)] = random.integers(256, size=6)
    content.tofile(path)
    with suppress(OculetError):
        indices = [frame.index for frame in read_frames(path)]
        assert indices == sorted(set(indices))


def test_a_huge_image_is_refused_from_its_header(tmp_path):
    content = bytearray(cv2.imencode(".png", GREY)[1])
    content[16:24] = struct.pack(">II", 10_000, 10_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(OculetError, match="limit"):
        read_frames(tmp_path / "a.png")


def test_a_camera_gives_rgb_until_it_is_unplugged_and_is_released(monkeypatch):
    class Capture:
        left, released = 2, False

        def __init__(self, number):
            self.isOpened = lambda: number == 0
            self.get = lambda _: 0.0
            self.retrieve = lambda: (True, RGB * np.uint8([1, 0, 0]))

        def grab(self):
            self.left -= 1
            return self.left >= 0

        def release(self):
            Capture.released = True

    monkeypatch.setattr(cv2, "VideoCapture", Capture)
    with pytest.raises(OculetError, match="cannot open camera 1"):
        read_frames("1")
    camera = read_frames(0)
    first, second = next(camera), next(camera)
    assert first.image[0, -1].tolist() == [0, 0, 255]
    assert 0 <= first.time_s < second.time_s
    with pytest.raises(OculetError, match="unplugged"):
        next(camera)
    assert Capture.released
