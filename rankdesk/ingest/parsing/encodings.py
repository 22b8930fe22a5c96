"""Detecting a text file's encoding with chardet, and asking the user when the answer is doubtful."""

import codecs
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import chardet
import pyarrow as pa
import pyarrow.compute as pc

from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.options import Options
from rankdesk.ingest.parsing import files

# What spreadsheets and booking systems save in, by Python's own name for each.
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-8-sig": "UTF-8 with a byte-order mark",
    "utf-16": "UTF-16",
    "utf-16-le": "UTF-16, little-endian",
    "utf-16-be": "UTF-16, big-endian",
    "utf-32": "UTF-32",
    "cp1252": "Western European",
    "iso8859-1": "Western European, ISO",
    "mac-roman": "Western European, Mac",
    "cp850": "Western European, MS-DOS",
    "cp1250": "Central European",
    "iso8859-2": "Central European, ISO",
    "cp1257": "Baltic",
    "cp1254": "Turkish",
    "cp1253": "Greek",
    "cp1251": "Cyrillic",
    "koi8-r": "Cyrillic, KOI8",
    "cp866": "Cyrillic, MS-DOS",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp874": "Thai",
    "cp932": "Japanese",
    "euc_jis_2004": "Japanese, EUC",
    "cp949": "Korean",
    "gb18030": "Simplified Chinese",
    "big5hkscs": "Traditional Chinese",
}
# chardet often takes a Western file from Windows for one of these, which garbles its à, ñ or €. The user is
# therefore asked.
CONFUSED_WITH_WESTERN = ("mac-roman", "cp850", "cp1250", "iso8859-2", "cp1257", "cp1254")
WESTERN = "cp1252"
SAMPLED_BYTES = 50_000_000
CONTEXT_CHARACTERS = 30  # shown on each side of the first ambiguous character


class WhichEncodingError(RankdeskError):
    """The user must choose between two encodings. `readings` has one cell as each of them decodes it."""

    def __init__(self, path: Path, readings: dict[str, str]) -> None:
        choices = (f"  “{cell}”: --encoding {name} ({ENCODINGS[name]})" for name, cell in readings.items())
        question = (
            f"{path.name} does not name its encoding, so nothing was imported. Which of these is right?"
        )
        super().__init__(
            "\n".join([question, *choices, "The answer is remembered for files with these headers."])
        )
        self.readings = readings


def detect_encoding(path: Path, options: Options) -> str:
    """Return the encoding that the options name, or else the one that chardet detects."""
    if options.encoding:
        return _canonical_name(options.encoding)
    with files.open_unpacked(path) as stream:
        encoding = chardet.detect(
            stream.read(SAMPLED_BYTES + 1),
            include_encodings={*ENCODINGS, "ascii"},
            max_bytes=SAMPLED_BYTES,
            compat_names=False,
            no_match_encoding=None,
        )["encoding"]
    if not encoding:
        raise RankdeskError(f"{path.name} is not a table: it is not text. Save it as CSV or xlsx.")
    return "utf-8" if encoding == "ascii" else encoding


def is_unicode(encoding: str) -> bool:
    return encoding.startswith("utf")


def looks_western(encoding: str) -> bool:
    return encoding in (WESTERN, "iso8859-1", *CONFUSED_WITH_WESTERN)


def redecode(text: str, encoding: str, other: str) -> str:
    """Return what a text that was decoded with `encoding` would have been with `other`."""
    return text.encode(encoding, "replace").decode(other, "replace")


def raise_if_ambiguous(path: Path, encoding: str, columns: Iterable[pa.Array]) -> None:
    """Raise `WhichEncodingError` with the first cell that `WESTERN` and `encoding` decode differently."""
    letters = bytes(range(128, 256)).decode(encoding, "ignore")
    ambiguous = f"[{''.join(letter for letter in letters if redecode(letter, encoding, WESTERN) != letter)}]"
    for texts in columns:
        if len(affected := texts.filter(pc.match_substring_regex(texts, ambiguous))):
            text = affected[0].as_py()
            first = next(re.finditer(ambiguous, text)).start()
            cell = " ".join(text[max(0, first - CONTEXT_CHARACTERS) : first + CONTEXT_CHARACTERS].split())
            raise WhichEncodingError(path, {encoding: cell, WESTERN: redecode(cell, encoding, WESTERN)})


def _canonical_name(encoding: str) -> str:
    """Return Python's name for an encoding that the user named, or raise if it is not supported."""
    with suppress(LookupError, ValueError):
        if (name := codecs.lookup(encoding).name) in ENCODINGS:
            return "utf-8-sig" if name == "utf-8" else name  # which drops a byte-order mark, if any
    raise RankdeskError(f"There is no encoding “{encoding}”. There are: {', '.join(ENCODINGS)}.")
