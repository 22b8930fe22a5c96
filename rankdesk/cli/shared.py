"""What commands have in common: options, and how results and messages are printed."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Annotated, Any

import typer

from rankdesk.cli.progress import stop_spinner

CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


class Format(StrEnum):
    table = "table"
    json = "json"


FormatOption = Annotated[Format, typer.Option("--format", help="A table for people, or JSON for programs.")]


def printable(text: str) -> str:
    """Replace control characters other than newlines with spaces, so that a terminal acts on none."""
    return CONTROL_CHARACTERS.sub(" ", text)


def say(message: str) -> None:
    """Print a message on standard error."""
    stop_spinner()
    print(printable(message), file=sys.stderr)


def print_exactly(text: str) -> None:
    """Write text to standard output unchanged, as for a file's content, which ends its own lines."""
    stop_spinner()
    sys.stdout.write(text)


def print_line(text: str) -> None:
    """Print a line of a result on standard output, without control characters."""
    print_exactly(printable(text) + "\n")


def print_json(value: Any) -> None:
    """Print JSON on standard output, indented only for a terminal."""
    indent = 2 if sys.stdout.isatty() else None
    print_exactly(json.dumps(value, default=str, allow_nan=False, indent=indent) + "\n")


def print_table(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print aligned columns, one line a row and nothing cut off. A header that starts ">" aligns right."""
    from rich.cells import cell_len

    lines = [[header.removeprefix(">") for header in headers]]
    lines += [
        ["" if cell is None else " ".join(printable(str(cell)).split()) for cell in row] for row in rows
    ]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = []
        for header, cell, width in zip(headers, line, widths, strict=True):
            gap = " " * (width - cell_len(cell))
            cells.append(gap + cell if header.startswith(">") else cell + gap)
        print_exactly("  ".join(cells).rstrip() + "\n")
