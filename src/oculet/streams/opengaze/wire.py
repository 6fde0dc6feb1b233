"""One self-closing XML element a line."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from xml.sax.saxutils import escape, unescape

_REQUEST = re.compile(r'<(GET|SET)\s+ID="(\w+)"(.*)/>', re.ASCII)
# Clients do not escape their values, so an XML parser would refuse a marker such as `a < b & "c"`.
_ATTRIBUTE = re.compile(r'\b(\w+)="(.*?)"(?=\s*(?:\w+="|$))', re.ASCII)
# PsychoPy splits a line at white space and at "=". The rest cannot be written in XML.
_UNSENDABLE = re.compile(r"[\s=\x00-\x1f\ud800-\udfff\ufffe\uffff]")
_QUOTES = {"&quot;": '"', "&apos;": "'"}

Values = Mapping[str, str | int | float]


class Request(NamedTuple):
    verb: str
    name: str
    values: dict[str, str]


def parse_request(line: bytes) -> Request | None:
    match = _REQUEST.fullmatch(line.decode(errors="replace").strip())
    if not match:
        return None
    return Request(match[1], match[2], {name: unescape(text, _QUOTES) for name, text in _ATTRIBUTE.findall(match[3])})


def attributes(values: Values) -> str:
    return "".join(f' {name}="{_text(value)}"' for name, value in values.items())


def element(tag: str, attribute_text: str) -> bytes:
    """Plain ASCII, because clients decode each packet alone and one may end inside a character."""
    return f"<{tag}{attribute_text} />\r\n".encode("ascii", "xmlcharrefreplace")


def _text(value: str | int | float) -> str:
    if isinstance(value, str):
        return escape(_UNSENDABLE.sub("_", value), {'"': "&quot;"})
    return f"{value:.5f}" if isinstance(value, float) else str(int(value))
