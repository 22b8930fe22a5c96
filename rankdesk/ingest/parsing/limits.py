"""The size limits of an import. A file over a limit is refused before the real work starts."""

from rankdesk.core.errors import RankdeskError

MEGABYTE = 1_000_000

FILE_BYTES = 2_000 * MEGABYTE
UPLOAD_BYTES = 1_000 * MEGABYTE  # the console holds an upload in memory
UNPACKED_BYTES = 3_000 * MEGABYTE
OUTLINE_BYTES = 100 * MEGABYTE  # of any GeoJSON file
ICALENDAR_BYTES = 20 * MEGABYTE
LINE_BYTES = 4 * MEGABYTE
SHEET_CELLS = 50_000_000  # a sheet is held in memory whole, empty cells included
COLUMNS = 1_000
HOME_ROWS = 5_000_000
CALENDAR_ROWS = 50_000_000
TRAFFIC_ROWS = 20_000_000
PRIORITY_ROWS = 1_048_575  # what one sheet holds under its header
PHOTO_ROWS = 20_000_000
IMPRESSION_ROWS = 20_000_000
ICALENDAR_EVENTS = 100_000
AREAS = 10_000
CODE_LENGTH = 200  # of ids and area names, which are keys in the database
ROWS_ABOVE_HEADER = 100


def require_at_most(amount: int, limit: int, unit: str) -> None:
    """Raise if `amount` is over `limit`. A `unit` that starts with "bytes" is shown in megabytes."""
    if amount > limit:
        shown = f"{limit / MEGABYTE:,g} MB" if unit.startswith("bytes") else f"{limit:,} "
        raise RankdeskError(
            f"The file has more than {shown}{unit.removeprefix('bytes')}, which is the most that one import "
            "takes. Split it into smaller files."
        )
