"""Which encoding a text file is in: the one that was named, or chardet's answer if it is a clear one."""

import codecs
import io
import re
from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import chardet

from rankdesk.errors import RankdeskError
from rankdesk.imports import files, limits
from rankdesk.imports.options import Options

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
WESTERN = ("cp1252", "iso8859-1")
# How many times a rival's confidence is a clear answer. The small lead does for Western text, which most such
# files are, and between two encodings of one language. A confidence below `NOISE` says nothing.
LEAD, SMALL_LEAD, NOISE = 2, 1.1, 0.01
# What the Western reading's confidence gains. It is more if that has only signs, as chardet knows only words.
HEAD_START, FOR_SIGNS = 0.005, 0.05
ONLY_SIGNS = re.compile("[\0-\x7f£€°²½®©™‘’“”–—•…\xa0]*").fullmatch
READINGS_SHOWN = 5

# chardet judges a language by 16 kB. In a table those are mostly digits, so it gets the accented text alone.
SAMPLE_BYTES, MOST_PLACES, CONTEXT = 16_384, 100_000, 16
# A bar parts cells, unless it is the second byte of an East Asian character.
EDGES = r'\n\t,;"|'
ACCENTED = re.compile(rf"[\x80-\xff]\|?(?:[^{EDGES}]{{0,{CONTEXT}}}[\x80-\xff]\|?)*")
CELL_BEFORE, CELL_AFTER = re.compile(rf"(?s).*[{EDGES}]"), re.compile(rf"(?s)[{EDGES}].*")


class WhichEncodingError(RankdeskError):
    """`readings` has some of the file's text as each likely encoding reads it."""

    def __init__(self, path: Path, readings: dict[str, str]) -> None:
        lines = (f"  --encoding {name} ({ENCODINGS[name]}): {text}" for name, text in readings.items())
        opening = f"{path.name} is not UTF-8, and its text could be read in several ways. Give the right one:"
        super().__init__("\n".join([opening, *lines]))
        self.readings = readings


@dataclass
class _Reading:
    """The text that some encodings agree on. It goes by the Western one's name, if that is among them."""

    encoding: str
    confidence: float
    language: str | None

    def is_clear_of(self, rival: "_Reading") -> bool:
        is_akin = self.language == rival.language and rival.encoding not in WESTERN
        lead = SMALL_LEAD if is_akin or self.encoding in WESTERN else LEAD
        return self.confidence >= lead * max(rival.confidence, NOISE)


def encoding_of(path: Path, options: Options) -> str:
    if options.encoding:
        return _named(options.encoding)
    pieces = _sample(path)
    if not (readings := _readings(b"".join(pieces))):
        raise RankdeskError(f"{path.name} is not a table: it is not text. Save it as CSV or xlsx.")
    best, *rivals = readings
    if not all(map(best.is_clear_of, rivals)):
        names = [one.encoding for one in readings]
        shown = [name for place, name in enumerate(names) if place < READINGS_SHOWN or name in WESTERN]
        raise WhichEncodingError(path, _examples(pieces, shown))
    return best.encoding


def _readings(sample: bytes) -> list[_Reading]:
    """The likeliest first."""
    answers = chardet.detect_all(
        sample,
        ignore_threshold=True,
        include_encodings=ENCODINGS,
        prefer_superset=True,
        compat_names=False,
        no_match_encoding=None,
    )
    by_text: dict[str, _Reading] = {}
    for answer in answers:
        if name := answer["encoding"]:
            text = sample.decode(name, "replace")
            reading = by_text.setdefault(text, _Reading(name, answer["confidence"], answer["language"]))
            if name in WESTERN:
                reading.encoding = name
                reading.confidence += FOR_SIGNS if ONLY_SIGNS(text) else HEAD_START
    return sorted(by_text.values(), key=lambda one: -one.confidence)


def _named(encoding: str) -> str:
    with suppress(LookupError, ValueError):
        if (name := codecs.lookup(encoding).name) in ENCODINGS:
            return "utf-8-sig" if name == "utf-8" else name  # which needs no mark, but drops one
    raise RankdeskError(f"There is no encoding “{encoding}”. There are: {', '.join(ENCODINGS)}.")


def _sample(path: Path) -> list[bytes]:
    """Different bits of accented text from anywhere in the file; of UTF-16 or a binary file, its start."""
    with files.unpacked(path) as stream:
        if b"\0" in (start := stream.read(SAMPLE_BYTES)):
            return [start]
    pieces, size = dict[str, str](), 0
    with closing(_accented(path)) as found:
        for place in islice(found, MOST_PLACES):
            text, (first, last) = place.string, place.span()
            if (key := text[max(first - 1, 0) : last + 1]) not in pieces:
                before = CELL_BEFORE.sub(" ", text[max(first - CONTEXT, 0) : first])
                pieces[key] = f"{before}{place[0]}{CELL_AFTER.sub('', text[last : last + CONTEXT])} "
                if (size := size + len(pieces[key])) > SAMPLE_BYTES:
                    break
    return [piece.encode("latin-1") for piece in pieces.values()]


def _accented(path: Path) -> Generator[re.Match[str], None, None]:
    with files.unpacked(path) as stream:
        text = io.TextIOWrapper(stream, "latin-1")  # one character a byte, to read whole lines
        while block := text.read(limits.LINE_BYTES) + text.readline():
            if not block.isascii():
                yield from ACCENTED.finditer(block)


def _examples(pieces: list[bytes], names: list[str]) -> dict[str, str]:
    """The few pieces on which these encodings differ most, as each of them reads them."""

    def read(piece: bytes, name: str) -> str:
        return "".join(filter(str.isprintable, piece[:60].decode(name, "ignore"))).strip()

    telling = sorted(pieces, key=lambda piece: -len({read(piece, name) for name in names}))[:2]
    return {name: " … ".join(read(piece, name) for piece in telling) for name in names}
