"""Escaping of users' text for wherever Streamlit reads Markdown: text, labels, captions and alerts."""

import re

SPACES = re.compile(r"\s+", re.ASCII)
PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit acts on these after Markdown has removed the escapes: emoji and icon codes, bare links, arrows.
POST_MARKDOWN_TRIGGERS = re.compile(
    r"(?<=:)(?=[^\s\d])|(?<=:)(?=\d+:)|(?<=\w)(?=@)|(?<=www)(?=\.)|(?<=[<>~-])(?=[-=>])", re.I
)
# An empty span, which separates two pieces of text and adds no character to what is copied.
SEPARATOR = ":gray[]"


def plain(text: object) -> str:
    """Return Markdown that shows exactly this text, on one line."""
    pieces = POST_MARKDOWN_TRIGGERS.split(SPACES.sub(" ", str(text)).strip())
    return SEPARATOR.join(PUNCTUATION.sub(r"\\\g<0>", piece) for piece in pieces)
