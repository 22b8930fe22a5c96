"""Detecting a file's format from its magic bytes, so that an unsupported one is refused by name."""

import re
import zipfile
from pathlib import Path

from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.parsing import files

GEOJSON, ICALENDAR = "GeoJSON", "an iCalendar file"
SNIFFED_BYTES = 65_536
SAVE_AS_ADVICE = "Save or export it as CSV or xlsx."
UNPACK_ADVICE = "Unpack it first."

# Each format's pattern of leading bytes, and the advice for the user. The first match wins.
BINARY_FORMATS = {
    "a PDF document": (rb"%PDF-", SAVE_AS_ADVICE),
    "a Parquet file": (rb"PAR1[\x00-\x1f]", SAVE_AS_ADVICE),
    "an Arrow or Feather file": (rb"ARROW1\x00|FEA1\x00", SAVE_AS_ADVICE),
    "an Avro file": (rb"Obj\x01", SAVE_AS_ADVICE),
    "an SQLite database": (rb"SQLite format 3\x00", SAVE_AS_ADVICE),
    "an Access database": (rb"\x00\x01\x00\x00Standard (?:Jet|ACE) DB", SAVE_AS_ADVICE),
    "a shapefile": (rb"\x00\x00\x27\x0a", SAVE_AS_ADVICE),
    "a picture": (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP", SAVE_AS_ADVICE),
    "a 7z archive": (rb"7z\xbc\xaf", UNPACK_ADVICE),
    "a RAR archive": (rb"Rar!\x1a", UNPACK_ADVICE),
    "a bzip2 archive": (rb"BZh\d1AY", UNPACK_ADVICE),
    "an xz archive": (rb"\xfd7zXZ", UNPACK_ADVICE),
    "a Zstandard archive": (rb"\x28\xb5\x2f\xfd", UNPACK_ADVICE),
    "a tar archive": (rb".{257}ustar[ \x00]", UNPACK_ADVICE),
    "a workbook or an archive inside an archive": (rb"PK\x03\x04|\xd0\xcf\x11\xe0|\x1f\x8b", UNPACK_ADVICE),
}
TEXT_FORMATS = {
    ICALENDAR: (rb"(?i:BEGIN:VCALENDAR)", "Import it as a calendar."),
    GEOJSON: (
        rb'\{.*?"(?:type"\s*:\s*"Feature(?:Collection)?"|features"\s*:\s*\[\s*\{.*?"coordinates")',
        "Import points as homes, and outlines as areas.",
    ),
    "an RTF document": (rb"\{\\rtf", SAVE_AS_ADVICE),
    "JSON": (rb'\{\s*(?:"[^"\n]*"\s*:|\})|\[\s*(?:[{\[]|\]\s*$)', SAVE_AS_ADVICE),
    "an HTML page": (
        rb"(?:<[?!][^>]*>\s*){0,5}<(?i:!doctype html|html|head|meta|body|table|div|style)[\s>]",
        "Open it in a spreadsheet, and save it as CSV or xlsx.",
    ),
    "XML": (rb"<\?xml|<[\w:]+[^<>]*>\s*<", SAVE_AS_ADVICE),
}
# Zip-based formats, each with a pattern for the name of a member that identifies it.
ZIP_FORMATS = {
    "a Numbers document": r"Index/.*\.iwa|.*Index\.zip",
    "a Word document": r"word/document\.xml",
    "a PowerPoint presentation": r"ppt/presentation\.xml",
    "a shapefile": r".*\.shp",
    "a KMZ map": r"doc\.kml",
}


def detect_format(path: Path) -> str | None:
    """Return the name of a file's format, or None if it may be a workbook or delimited text."""
    start = files.read_magic_bytes(path)
    if start == files.ZIP:
        with files.translate_file_errors(path), zipfile.ZipFile(path) as archive:
            parts = archive.namelist()
        for name, member_pattern in ZIP_FORMATS.items():
            if any(re.fullmatch(member_pattern, part) for part in parts):
                return name
    if files.is_workbook(path):
        return None
    with files.open_unpacked(path) as stream:
        content = stream.read(SNIFFED_BYTES)
    # Without its byte-order mark and its zeros, UTF-16 starts as UTF-8 does.
    text = content.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    for formats, beginning in ((BINARY_FORMATS, content), (TEXT_FORMATS, text)):
        for name, (pattern, _) in formats.items():
            if re.match(pattern, beginning, re.DOTALL):
                return name
    return None


def unsupported_format_error(path: Path, name: str) -> RankdeskError:
    """Build the error for a file in a format that this import does not take, with advice on what to do."""
    _, advice = (BINARY_FORMATS | TEXT_FORMATS).get(name, (b"", SAVE_AS_ADVICE))
    return RankdeskError(f"{path.name} is not a table that can be read: it is {name}. {advice}")
