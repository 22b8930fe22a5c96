"""The report of what an import did, would do or could not do, for the command and the page to show."""

from dataclasses import dataclass, field
from typing import Any

from rankdesk.core.errors import RankdeskError
from strategies.base.phrases import count_noun, join_with_and

# What to say on the command line, by the option that resolves a problem.
REMEDIES = {
    "date_order": "Give --date-order day-first or --date-order month-first.",
    "decimal": "Give --decimal point or --decimal comma.",
    "rating_scale": "Correct the value or, if the scale is another, give --rating-scale 5, 10 or 100.",
    "statuses": 'Say what each means with --status "STATUS=booked", or =free, =cancelled or =inquiry.',
    "move": "To move homes between markets, give --move.",
    "add_up": "Keep one row for each home and day or, if the rows are parts of the day, give --add-up.",
}
MAX_PROBLEMS_SHOWN = 8
MAX_LISTED = 200  # the most rows in a listing


@dataclass(frozen=True)
class Fault:
    """One thing wrong with one row. `row` is its number as a spreadsheet shows it."""

    row: int
    column: str | None
    value: str | None
    cause: str
    unit: str = "Row"

    @property
    def description(self) -> str:
        if self.column is None:
            return f"the row {self.cause}"
        value = f"“{self.value}”" if self.value else "the value"
        return f"{'column' if self.unit == 'Row' else 'property'} “{self.column}”: {value} {self.cause}"

    def __str__(self) -> str:
        return f"{self.unit} {self.row:,}{',' if self.column else ':'} {self.description}."


@dataclass(frozen=True)
class Problem:
    """All the faults of one cause in one column. `option` names the option that would resolve them.

    `rows` counts them. `values` lists the distinct cells when the user must explain each, as with statuses.
    """

    column: str | None
    cause: str
    option: str | None
    rows: int
    examples: list[Fault]
    values: list[str] = field(default_factory=list)


def describe_problems(problems: list[Problem]) -> list[str]:
    """Return the lines that the command prints for problems: a few examples of each, and its remedy."""
    lines: list[str] = []
    for problem in problems[:MAX_PROBLEMS_SHOWN]:
        examples = problem.examples[:3]
        lines += map(str, examples)
        if more := problem.rows - len(examples):
            lines[-1] += f" ({more:,} more like this.)"
        if len(problem.values) > len(examples):
            lines.append(f"They are {join_with_and([f'“{value}”' for value in problem.values])}.")
        if problem.option:
            lines.append(REMEDIES[problem.option])
    if len(problems) > MAX_PROBLEMS_SHOWN:
        lines.append(f"And {count_noun(len(problems) - MAX_PROBLEMS_SHOWN, 'more kind')} of problem.")
    return lines


class NoMarketError(RankdeskError):
    def __init__(self, things: str) -> None:
        super().__init__(f"Name the market that these {things} are in with --market.")


class BadRowsError(RankdeskError):
    """An import stopped because of bad rows, and stored nothing."""

    def __init__(self, file: str, bad: int, rows: int, problems: list[Problem], unit: str = "row") -> None:
        self.headline = (
            f"{bad:,} of {count_noun(rows, unit)} in {file} cannot be used, so nothing was imported."
        )
        self.problems = problems
        advice = ["--skip-bad-rows imports the others and writes these to a file."] if bad < rows else []
        super().__init__(
            "\n".join([self.headline, *(f"  {line}" for line in describe_problems(problems)), *advice])
        )


@dataclass(frozen=True)
class FieldReading:
    """How one field was read: from which header, as what, in how many rows, and one cell before and after."""

    field: str
    label: str
    header: str
    how: str
    filled: int
    example: str
    read_as: str


@dataclass(frozen=True)
class Listing:
    """A titled sample of the things that an import adds, changes or misses. `total` counts all of them."""

    title: str
    total: int
    rows: list[dict[str, Any]]


@dataclass(kw_only=True)
class Outcome:
    """What an importer did. `subject` completes "Imported ...", as in "2,852 homes into Asheville".

    `counts` has `added`, `changed` and `unchanged`, and whatever else its kind of file counts.
    """

    subject: str
    counts: dict[str, int]
    markets: list[str] = field(default_factory=list)
    changed_fields: dict[str, int] = field(default_factory=dict)
    listings: list[Listing] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(kw_only=True)
class Report(Outcome):
    """An import's outcome, and how its file was read. `change` is its history id, None in a dry run."""

    kind: str
    file: str
    dry_run: bool
    rows: int
    read_as: str
    columns: list[FieldReading] = field(default_factory=list)
    unused_columns: list[str] = field(default_factory=list)
    concerns: list[str] = field(default_factory=list)
    skipped: int = 0
    problems: list[Problem] = field(default_factory=list)
    bad_rows_file: str | None = None
    change: int | None = None

    @property
    def summary(self) -> str:
        figures = {**self.counts, "skipped": self.skipped}
        shown = ("added", "changed", "unchanged", "deactivated", "reactivated", "skipped")
        parts = ", ".join(f"{figures[name]:,} {name}" for name in shown if figures.get(name))
        return (
            f"{'Would import' if self.dry_run else 'Imported'} {self.subject}: {parts or 'nothing to store'}"
        )
