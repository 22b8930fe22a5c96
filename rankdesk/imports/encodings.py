"""Which encoding a text file is in: the one that was named, else chardet's answer."""

import codecs
from contextlib import suppress
from pathlib import Path

import chardet

from rankdesk.errors import RankdeskError
from rankdesk.imports import files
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
# A Western file from Windows often passes for one of these, its à, ñ or € turned into something else. So they
# have to be named.
LIKE_WESTERN = ("mac-roman", "cp850", "cp1250", "iso8859-2", "cp1257", "cp1254")
SAMPLED_BYTES = 50_000_000


def encoding_of(path: Path, options: Options) -> str:
    if options.encoding:
        return _named(options.encoding)
    with files.unpacked(path) as stream:
        encoding = chardet.detect(
            stream.read(SAMPLED_BYTES + 1),
            include_encodings={*ENCODINGS, "ascii"}.difference(LIKE_WESTERN),
            max_bytes=SAMPLED_BYTES,
            compat_names=False,
            no_match_encoding=None,
        )["encoding"]
    if not encoding:
        raise RankdeskError(f"{path.name} is not a table: it is not text. Save it as CSV or xlsx.")
    return "utf-8" if encoding == "ascii" else encoding


def _named(encoding: str) -> str:
    with suppress(LookupError, ValueError):
        if (name := codecs.lookup(encoding).name) in ENCODINGS:
            return "utf-8-sig" if name == "utf-8" else name  # which needs no mark, but drops one
    raise RankdeskError(f"There is no encoding “{encoding}”. There are: {', '.join(ENCODINGS)}.")
