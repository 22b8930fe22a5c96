"""Opening an imported file, which may be compressed, and checking it against the size limits."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, cast

from rankdesk.core.errors import RankdeskError, command_hint
from rankdesk.ingest.parsing import limits

GZIP, ZIP, OLD_EXCEL = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


@contextmanager
def translate_file_errors(path: Path) -> Iterator[None]:
    """Turn errors of reading, decompressing or decoding a file into a `RankdeskError` with advice."""
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, NotImplementedError) as error:
        raise RankdeskError(f"{path.name} is damaged or cut short ({error}). Save it again.") from None
    except UnicodeError:
        raise RankdeskError(
            f"{path.name} is not all in the encoding that it is read in. Choose its own"
            f"{command_hint('--encoding')}, or save it as CSV UTF-8."
        ) from None
    except OSError as error:
        raise RankdeskError(f"{path} cannot be read: {error.strerror or error}.") from None


def read_magic_bytes(path: Path) -> bytes:
    """Return a file's first four bytes. Raise if it is missing, not a regular file, empty or too large."""
    with translate_file_errors(path):
        size = path.stat().st_size
        if not path.is_file():
            raise RankdeskError(f"{path} is a folder or a stream. Name a file.")
        if not size:
            raise RankdeskError(f"{path.name} is empty.")
        limits.require_at_most(size, limits.FILE_BYTES, "bytes")
        with path.open("rb") as file:
            return file.read(4)


def is_workbook(path: Path) -> bool:
    start = read_magic_bytes(path)
    if start != ZIP:
        return start == OLD_EXCEL
    with translate_file_errors(path), zipfile.ZipFile(path) as archive:
        return not {"[Content_Types].xml", "content.xml"}.isdisjoint(archive.namelist())


@contextmanager
def open_unpacked(path: Path) -> Iterator[IO[bytes]]:
    """Open the bytes of a plain file, a gzip file, or the single file in a zip."""
    start = read_magic_bytes(path)
    with translate_file_errors(path), ExitStack() as stack:
        if start.startswith(GZIP):
            yield cast(IO[bytes], stack.enter_context(gzip.open(path)))
        elif start == ZIP:
            archive = stack.enter_context(zipfile.ZipFile(path))
            members = [
                member
                for member in archive.infolist()
                if not member.is_dir() and "__MACOSX" not in member.filename
            ]
            if len(members) != 1 or members[0].flag_bits & 1:
                raise RankdeskError(f"{path.name} must hold exactly one file, with no password. Unpack it.")
            yield stack.enter_context(archive.open(members[0]))
        else:
            yield stack.enter_context(path.open("rb"))


def checked_unpacked_size(path: Path, max_rows: int) -> int:
    """Return a file's uncompressed size in bytes, from one quick pass that raises if it is over a limit."""
    size = rows = 0
    with open_unpacked(path) as stream:
        while block := stream.read(limits.LINE_BYTES):
            size += len(block)
            limits.require_at_most(size, limits.UNPACKED_BYTES, "bytes once unpacked")
            lines = block.count(b"\n") or block.count(b"\r")
            if not lines and len(block) == limits.LINE_BYTES:
                raise RankdeskError(
                    f"{path.name} is not a table: it runs on for megabytes without a new line."
                )
            # A line break between quotation marks starts no row; the reader counts those files exactly.
            rows += 0 if b'"' in block else lines
            limits.require_at_most(rows - limits.ROWS_ABOVE_HEADER, max_rows, "rows")
    return size
