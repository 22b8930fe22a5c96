"""Escaping of users' text for wherever Streamlit reads Markdown: text, labels, captions and alerts."""

import re
from urllib.parse import quote

SPACES = re.compile(r"\s+", re.ASCII)
PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit acts on these after Markdown has removed the escapes: emoji and icon codes, bare links, arrows.
POST_MARKDOWN_TRIGGERS = re.compile(
    r"(?<=:)(?=[^\s\d])|(?<=:)(?=\d+:)|(?<=\w)(?=@)|(?<=www)(?=\.)|(?<=[<>~-])(?=[-=>])", re.I
)
# An empty span, which separates two pieces of text and adds no character to what is copied.
SEPARATOR = ":gray[]"
WEB_ADDRESS = re.compile(r"https?://[^\s/\\?#]", re.I)


def plain(text: object) -> str:
    """Return Markdown that shows exactly this text, on one line."""
    pieces = POST_MARKDOWN_TRIGGERS.split(SPACES.sub(" ", str(text)).strip())
    return SEPARATOR.join(PUNCTUATION.sub(r"\\\g<0>", piece) for piece in pieces)


def web_link(label: str, address: str | None) -> str | None:
    """Return a Markdown link to an address that a user gave, or None unless it is http or https."""
    if not address or not WEB_ADDRESS.match(address := address.strip()):
        return None
    destination = quote(address, safe="%/:?#=&@+,;!$*'()").replace("&", "&amp;")
    return f"[{plain(label)}](<{destination}>)"
