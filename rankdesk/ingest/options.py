"""The options that all imports take. This module imports little, because every command loads it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from rankdesk.core.progress import Progress, ignore_progress


class DateOrder(StrEnum):
    day_first = "day-first"
    month_first = "month-first"


class DecimalMark(StrEnum):
    point = "point"
    comma = "comma"


class RatingScale(StrEnum):
    five = "5"
    ten = "10"
    hundred = "100"


@dataclass(frozen=True)
class Options:
    """The user's settings for one import.

    `columns` gives the header to read each field from, or "" to leave the field unread. `keep` lists further
    headers to store as attributes; None means those kept last time. `bad_rows` is where skipped rows are
    written: by default a new file in the working folder, and none in a dry run. `statuses` gives the meaning,
    such as "booked", of each status that is not a usual one. `confirm` gets the import's concerns, as
    sentences, and returns whether to store it all the same.
    """

    dry_run: bool = False
    skip_bad_rows: bool = False
    bad_rows: Path | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    statuses: Mapping[str, str] = field(default_factory=dict)
    keep: tuple[str, ...] | None = None
    sheet: str | None = None
    encoding: str | None = None
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    rating_scale: RatingScale | None = None
    confirm: Callable[[Sequence[str]], bool] = lambda concerns: False
    progress: Progress = ignore_progress

    @property
    def has_choices_to_remember(self) -> bool:
        return bool(self.columns or self.statuses or self.encoding) or self.keep is not None


DEFAULTS = Options()
