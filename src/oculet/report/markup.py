"""HTML in which every string is text, unless `tag` made it."""

from base64 import b64encode
from collections.abc import Iterable
from html import escape
from importlib.resources import files

from oculet.version import __version__

# No script runs and nothing is fetched, whatever a recording's names and notes hold.
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_LONGEST_TEXT = 4000


class Markup(str):
    """Finished HTML."""


def tag(name: str, *children: object, **attributes: str) -> Markup:
    """`class_` is the attribute `class`. A child that is None is left out."""
    opening = "".join(f' {key.rstrip("_")}="{escape(value)}"' for key, value in attributes.items())
    inside = "".join(
        child if isinstance(child, Markup) else escape(str(child)[:_LONGEST_TEXT])
        for child in children
        if child is not None
    )
    return Markup(f"<{name}{opening}>" if name == "img" else f"<{name}{opening}>{inside}</{name}>")


def picture(content: bytes, media_type: str, description: str, caption: str | None = None) -> Markup:
    image = tag("img", src=f"data:{media_type};base64,{b64encode(content).decode()}", alt=description)
    return tag("figure", image, caption and tag("figcaption", caption))


def table(headings: Iterable[str], rows: Iterable[Iterable[Markup]]) -> Markup:
    head = tag("tr", *(tag("th", heading) for heading in headings))
    return tag("div", tag("table", head, *(tag("tr", *cells) for cells in rows)), class_="scroll")


def document(title: str, subtitle: str, *sections: Markup | None) -> bytes:
    style = files("oculet.report").joinpath("style.css").read_text(encoding="utf-8")
    body = tag("main", tag("header", tag("h1", title), tag("p", subtitle)), *sections)
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta name="generator" content="oculet {__version__}">'
        f"{tag('title', title)}<style>{style}</style></head><body>{body}</body></html>\n"
    ).encode(errors="replace")
