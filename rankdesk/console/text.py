"""Keeping users' text as text where Streamlit reads Markdown: in text, labels, captions and alerts."""

import re

SPACES = re.compile(r"\s+", re.ASCII)
PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit acts on these after Markdown has removed the escapes: emoji and icon codes, bare links, arrows.
ACTED_ON_LATER = re.compile(
    r"(?<=:)(?=[^\s\d])|(?<=:)(?=\d+:)|(?<=\w)(?=@)|(?<=www)(?=\.)|(?<=[<>~-])(?=[-=>])", re.I
)
WORD_JOINER = "\u2060"


def plain(text: object) -> str:
    """Markdown that shows exactly this text, on one line."""
    parted = ACTED_ON_LATER.sub(WORD_JOINER, SPACES.sub(" ", str(text)).strip())
    return PUNCTUATION.sub(r"\\\g<0>", parted)
