"""Read views and revenue from a Google Analytics table in ClickHouse, in one query."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from rankdesk.core.errors import RankdeskError, UnavailableError
from rankdesk.core.settings import Settings
from rankdesk.tracking.revenue.scoring import window_starts
from strategies.index.traffic import LONGEST_WINDOW_DAYS, RPV_WINDOWS

if TYPE_CHECKING:
    from clickhouse_connect.driver import Client

DATABASE = "google_analytics"
TABLE = "{database:Identifier}.{table:Identifier}"
SUMS = ", ".join(
    f"ifNull(sumIf({value}, rpv_day >= {{first_{days}:Date}} AND isFinite({value})), 0)"
    for value in ("rpv_views", "rpv_revenue")
    for days in RPV_WINDOWS
)
# The server fills in names and values. The date goes by way of text, so that it can be of any type:
# `toDate` would take the number 20250930 for seconds. Aliases have a prefix, as they hide columns.
QUERY = f"""
    WITH toString({{date:Identifier}}) AS rpv_date, toDateOrNull(left(rpv_date, 10)) AS rpv_day,
        toFloat64({{views:Identifier}}) AS rpv_views, toFloat64({{revenue:Identifier}}) AS rpv_revenue
    SELECT trimBoth(toString({{id:Identifier}})) AS rpv_id, {SUMS},
        anyIf(toNullable(rpv_date), rpv_day IS NULL)
    FROM {TABLE}
    WHERE rpv_id NOT IN ('', '(not set)')
        AND (rpv_day IS NULL
            OR (rpv_day >= {{first_{LONGEST_WINDOW_DAYS}:Date}} AND rpv_day < {{as_of:Date}}))
    GROUP BY rpv_id
"""
IS_REPLACING = """
    SELECT 1 FROM system.tables
    WHERE database = {database:String} AND name = {table:String} AND engine LIKE '%ReplacingMergeTree'
"""


def clickhouse_rows(settings: Settings, as_of: date) -> list[Sequence[Any]]:
    """Return each id's views and revenue in every window, in the form that `Totals.from_rows` takes."""
    with _connected(settings) as client:
        parameters: dict[str, Any] = {
            "database": settings.clickhouse_database or client.database or DATABASE,
            "table": settings.clickhouse_table,
            "id": settings.clickhouse_id_column,
            "views": settings.clickhouse_views_column,
            "revenue": settings.clickhouse_revenue_column,
            "date": settings.clickhouse_date_column,
            "as_of": as_of,
        }
        parameters |= {
            f"first_{days}": first for days, first in zip(RPV_WINDOWS, window_starts(as_of), strict=True)
        }
        rows = _read_final(client, parameters)
    if bad_date := next((row[-1] for row in rows if row[-1]), None):
        raise RankdeskError(
            f"ClickHouse's column {settings.clickhouse_date_column} holds “{bad_date[:40]}”, which is not a "
            "day as YYYYMMDD or YYYY-MM-DD."
        )
    return [row[:-1] for row in rows]


def _read_final(client: "Client", parameters: dict[str, Any]) -> Sequence[Sequence[Any]]:
    """Run the query with FINAL where the table supports it.

    Otherwise a day that was synced twice into a ReplacingMergeTree counts twice until a merge.
    """
    setting = client.server_settings.get("final")
    if setting and not setting.readonly:  # which also reaches the tables behind a view
        return client.query(QUERY, parameters, settings={"final": 1}).result_rows
    is_replacing = client.query(IS_REPLACING, parameters).result_rows  # a plain table refuses FINAL
    return client.query(
        QUERY.replace(TABLE, f"{TABLE} FINAL") if is_replacing else QUERY, parameters
    ).result_rows


@contextmanager
def _connected(settings: Settings) -> Iterator["Client"]:
    """Open a client, and turn its failures into one-line errors that do not show the password."""
    if not settings.clickhouse_url:
        raise RankdeskError("RANKDESK_RPV_SOURCE is clickhouse, but RANKDESK_CLICKHOUSE_URL is not set.")
    try:
        from clickhouse_connect import get_client
        from clickhouse_connect.driver.exceptions import ClickHouseError
    except ImportError:
        raise RankdeskError(
            "Reading ClickHouse takes a library in Rankdesk's environment: pip install clickhouse-connect"
        ) from None
    url = settings.clickhouse_url.get_secret_value()
    scheme, password = _scheme_and_password(url)
    try:
        # The client does not look at the scheme, and would send the password to https://HOST in the clear.
        with get_client(dsn=url, interface=scheme) as client:
            yield client
    except (ClickHouseError, TypeError) as error:  # the second for an unknown option in the address
        cause = str(error).replace(password, "***") if password else str(error)
        cause = cause.partition("\n")[0].partition(" In scope ")[0][:400].rstrip(". ")
        raise UnavailableError(f"ClickHouse could not be read: {cause}.") from None


def _scheme_and_password(url: str) -> tuple[str, str]:
    """Parse the URL's scheme and password, and refuse a malformed URL without quoting it.

    A password with a bare / or # would be taken for a port, and be shown as such in a message.
    """
    try:
        parts = urlsplit(url)
        is_whole = "@" not in parts.path + parts.query + parts.fragment and parts.port != 0
        if is_whole and (parts.scheme == "chdb" or (parts.scheme in ("http", "https") and parts.hostname)):
            return parts.scheme, unquote(parts.password or "")
    except ValueError:
        pass
    raise RankdeskError(
        "RANKDESK_CLICKHOUSE_URL should look like https://USER:PASSWORD@HOST:8443, with any punctuation in "
        "the password percent-encoded."
    )
