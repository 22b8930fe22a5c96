"""What commands have in common: options, and how results and messages are printed."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from enum import StrEnum
from typing import Annotated, Any

import typer

CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


class Format(StrEnum):
    table = "table"
    json = "json"


FormatOption = Annotated[Format, typer.Option("--format", help="A table for people, or JSON for programs.")]


def printable(text: str) -> str:
    """Text with nothing in it that a terminal would act on."""
    return CONTROL_CHARACTERS.sub(" ", text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """A function that shows a terminal what is being done, and what share of the work is behind."""
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("", total=1)
        yield lambda doing, share: bar.update(task, description=doing, completed=share)


@contextmanager
def waiting(doing: str) -> Iterator[None]:
    """Show a terminal that work of unknown length is going on."""
    from rich.console import Console

    with Console(stderr=True).status(doing) if sys.stderr.isatty() else nullcontext():
        yield


def print_line(text: str) -> None:
    print(printable(text))


def print_json(value: Any) -> None:
    print(json.dumps(value, default=str, allow_nan=False, indent=2 if sys.stdout.isatty() else None))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Aligned columns, one line a row and nothing cut off. A header that begins with ">" aligns right."""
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
        print("  ".join(cells).rstrip())
