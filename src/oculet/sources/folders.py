"""Telling by their names which files are sources."""

from pathlib import Path

IMAGE_SUFFIXES = frozenset(".bmp .jpeg .jpg .pgm .png .pnm .ppm .tif .tiff .webp".split())
VIDEO_SUFFIXES = frozenset(
    ".3gp .asf .avi .dv .flv .h264 .h265 .hevc .m2ts .m4v .mjpeg .mjpg .mkv .mov .mp4 .mpeg .mpg .mts .mxf .nut "
    ".ogv .ts .webm .wmv .y4m".split()
)


def files_with(folder: Path, suffixes: frozenset[str]) -> list[Path]:
    """Without hidden files, such as the `._NAME` twins that macOS leaves."""
    paths = (path for path in folder.iterdir() if path.suffix.lower() in suffixes and not path.name.startswith("."))
    return sorted(path for path in paths if not path.is_dir())
