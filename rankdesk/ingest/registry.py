"""The registry of the kinds of import, from which the command and the Import page are built.

An entry names its importer and its table format as "module:attribute", like a package's entry point, and
they are loaded on first use. Every command therefore starts without Arrow, the pipeline can consult the
registry although importers use the pipeline, and an importer can live in a higher layer.
"""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from rankdesk.core.actors import Actor
from rankdesk.ingest.options import DEFAULTS, Options
from rankdesk.ingest.report import Report
from rankdesk.store.desk import Desk

if TYPE_CHECKING:
    from rankdesk.ingest.parsing.columns import Format


@dataclass(frozen=True)
class Argument:
    """A keyword argument of one kind's importer. The command offers `add_up` as the option --add-up."""

    name: str
    value_type: type[bool | str | date]
    help: str
    metavar: str | None = None


@dataclass(frozen=True, kw_only=True)
class ImportKind:
    """A kind of file that can be imported: its importer, its arguments, and what the fronts say of it."""

    name: str  # of the command, in the page's address, and in the history
    importer: str  # a function of a desk, an actor, a path, a market's name, `Options` and `arguments`
    folder_importer: str | None = None  # takes the importer's place when the path is a folder
    format: str | None  # its `Format`, or None if the file is not a table
    arguments: tuple[Argument, ...] = ()
    extra_options: tuple[str, ...] = ()  # which of `keep`, `rating_scale` and `statuses` in `Options` apply

    command_help: str
    page_help: str
    contents: str  # completes "Its columns are those of ...", said of a file imported as another kind
    # For a format whose columns are common in other kinds' files: the field that marks a file as its own.
    marker_field: str | None = None
    market_prompt: str = "Any market"
    creates_markets: bool = False
    allows_demo_market: bool = False
    is_undoable: bool = False
    # Whether it overwrites stored data unchecked, so that the page must stop it if its preview is outdated.
    overwrites: bool = False

    @property
    def label(self) -> str:
        return self.name.capitalize()

    @property
    def table_format(self) -> "Format | None":
        return resolve_name(self.format) if self.format else None

    def run(
        self,
        desk: Desk,
        actor: Actor,
        path: Path,
        market: str | None = None,
        options: Options = DEFAULTS,
        **arguments: Any,
    ) -> Report:
        """Import a file, all or nothing. The importer checks the actor's rights."""
        importer = self.folder_importer if self.folder_importer and path.is_dir() else self.importer
        return resolve_name(importer)(desk, actor, path, market, options, **arguments)


_KINDS = (
    ImportKind(
        name="homes",
        importer="rankdesk.ingest.kinds.homes.importer:import_homes",
        format="rankdesk.ingest.kinds.homes.columns:HOMES",
        arguments=(
            Argument("deactivate_missing", bool, "The file is whole: deactivate the homes that it lacks."),
            Argument("keep_missing", bool, "Keep the homes that a whole export lacks."),
            Argument("reactivate", bool, "Make every inactive home that the file lists active."),
            Argument("move", bool, "Move homes that are stored in another market."),
        ),
        extra_options=("keep", "rating_scale"),
        command_help="Add homes and update them by id, from CSV, TSV, Excel or GeoJSON points.",
        page_help="One row a home, or one GeoJSON point, with an id and coordinates. New ids are added and "
        "stored ones updated; priorities are never touched.",
        contents="homes",
        market_prompt="Choose a market, or type a new one",
        creates_markets=True,
        is_undoable=True,
        overwrites=True,
    ),
    ImportKind(
        name="calendar",
        importer="rankdesk.ingest.kinds.calendar.importer:import_calendar",
        format="rankdesk.ingest.kinds.calendar.columns:CALENDAR",
        arguments=(
            Argument("first_night", date, "The list is complete for its homes from this night."),
            Argument("last_night", date, "The list is complete for its homes to this night."),
            Argument("whole_market", bool, "The market's homes that are not listed have no reservations."),
            Argument("home", str, "The one home that the file is about, as an .ics file is.", metavar="ID"),
        ),
        extra_options=("statuses",),
        command_help="Set homes' nights, prices and stay rules from a nightly calendar, a list of "
        "reservations, a sheet of rates or an .ics file.",
        page_help="One row a night, one row a reservation, a sheet of rates, or one home's .ics file. It "
        "sets the nights, prices and stay rules that it lists, or adds, moves and cancels its reservations.",
        contents="a calendar",
        is_undoable=True,
    ),
    ImportKind(
        name="areas",
        importer="rankdesk.ingest.kinds.areas:import_areas",
        format=None,
        command_help="Add or replace the outlines of a market's areas, from GeoJSON.",
        page_help="GeoJSON outlines of a market's areas, for the map.",
        contents="outlines",
        market_prompt="Choose a market",
        overwrites=True,
    ),
    ImportKind(
        name="photos",
        importer="rankdesk.ingest.kinds.photos.importer:import_photos",
        folder_importer="rankdesk.ingest.kinds.photos.folder:import_photo_folder",
        format="rankdesk.ingest.kinds.photos.columns:PHOTOS",
        command_help="Replace homes' photos, to find re-posts: from a table of perceptual hashes, or a "
        "folder of images.",
        page_help="Perceptual hashes of homes' photos, by which re-posts are found: a home's id and one or "
        "more hashes on each row. A folder of photos goes to **Add photos**, under "
        "**Data health > Re-posts**.",
        contents="photo hashes",
        overwrites=True,
    ),
    ImportKind(
        name="priorities",
        importer="rankdesk.merchandising.priorities.sheet_import:import_priorities",
        format="rankdesk.ingest.kinds.priority_columns:PRIORITIES",
        arguments=(Argument("reason", str, "For rows that give no reason."),),
        command_help="Set priorities, from an edited export or any table of ids and priorities.",
        page_help="An edited workbook of priorities, or any table of home ids and priorities from 0 to 100.",
        contents="priorities",
        marker_field="export_mark",  # an update of homes often has a spare column of priorities
        allows_demo_market=True,
        is_undoable=True,
    ),
    ImportKind(
        name="traffic",
        importer="rankdesk.ingest.kinds.traffic.importer:import_traffic",
        format="rankdesk.ingest.kinds.traffic.columns:TRAFFIC",
        arguments=(Argument("add_up", bool, "Add up all rows of one home and day, even equal ones."),),
        command_help="Add or replace homes' views and revenue by day, from a table or a Google Analytics "
        "export.",
        page_help="Each home's views and revenue by day, for revenue per view. From Google Analytics, export "
        "Date, Item ID, Items viewed and Item revenue. A day imported twice counts once.",
        contents="traffic",
    ),
    ImportKind(
        name="events",
        importer="rankdesk.ingest.kinds.events.importer:import_events",
        format="rankdesk.ingest.kinds.events.columns:EVENTS",
        arguments=(
            Argument("time_zone", str, "Of times that name none, such as UTC. The market's unless given."),
        ),
        command_help="Add past searches with their clicks and bookings, from one row a home shown.",
        page_help="Past searches: one row for each home that a search showed, with its position and whether "
        "it was clicked or booked. What is already stored counts once.",
        contents="past searches",
    ),
)
IMPORT_KINDS = {kind.name: kind for kind in _KINDS}  # in the order of the page
