"""Formatting of timestamps in the reader's time zone."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import streamlit as st

from rankdesk.inventory.markets import time_zones


def local_time(moment: datetime) -> str:
    """Format a moment in the browser's time zone, or in UTC if that is unknown."""
    zone = st.context.timezone
    local = moment.astimezone(ZoneInfo(zone) if zone and zone in time_zones() else UTC)
    return f"{local.day} {local:%b %Y, %H:%M}"
