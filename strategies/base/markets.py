"""Markets: the city or region whose time zone, currency and distance unit a search uses."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal
from zoneinfo import ZoneInfo

from strategies.base.geo import KM_PER_MILE, Point

DistanceUnit = Literal["mi", "km"]
Period = Literal["night", "month"]
NIGHTS_PER_MONTH = 30
DEFAULT_PAGE_SIZE = 50
CURRENCY_SIGNS = {"USD": "$", "EUR": "€", "GBP": "£", "INR": "₹"}
# The currencies that ISO 4217 gives another number of decimals than two.
_NO_DECIMALS = "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF"
_THREE_DECIMALS = "BHD IQD JOD KWD LYD OMR TND"
CURRENCY_DECIMALS = dict.fromkeys(_NO_DECIMALS.split(), 0) | dict.fromkeys(_THREE_DECIMALS.split(), 3)


@dataclass(frozen=True)
class Market:
    """A city or region, with the settings that its searches and its map use."""

    id: int
    name: str
    centre: Point
    time_zone: str = "UTC"
    currency: str = "USD"
    distance_unit: DistanceUnit = "mi"
    is_demo: bool = False
    cluster_radius: int = 50
    cluster_last_zoom: int = 16
    page_size: int = DEFAULT_PAGE_SIZE  # homes on a page of the website, and so on "page one"
    lets_by: Period = "night"  # what a home's price is for
    needs_calendar: bool = False  # whether its homes are unbookable without a calendar
    service_fee: float = 0  # in percent, added to the total of every stay
    former_names: tuple[str, ...] = ()
    rpv_until: datetime | None = None  # from then on, its homes' revenue per view reads as neutral

    def today(self, now: datetime) -> date:
        return now.astimezone(ZoneInfo(self.time_zone)).date()

    @property
    def is_monthly(self) -> bool:
        return self.lets_by == "month"

    @property
    def nights_per_price(self) -> int:
        """The number of nights that a home's price pays for."""
        return NIGHTS_PER_MONTH if self.is_monthly else 1

    @property
    def currency_decimals(self) -> int:
        return CURRENCY_DECIMALS.get(self.currency, 2)

    @property
    def units_per_mile(self) -> float:
        return KM_PER_MILE if self.distance_unit == "km" else 1.0

    def format_distance(self, miles: float) -> str:
        """Format a distance in this market's unit, such as "0.25 mi" or "12.4 km"."""
        amount = miles * self.units_per_mile
        return f"{round(amount, 2 if amount < 1 else 1):,g} {self.distance_unit}"

    def format_money(self, amount: float) -> str:
        """Format an amount in this market's currency, such as "$1,250" or "CHF 99.50"."""
        sign = CURRENCY_SIGNS.get(self.currency, f"{self.currency} ")
        decimals = max(self.currency_decimals, 2)
        return f"{sign}{amount:,.{decimals}f}".removesuffix("." + "0" * decimals)

    def format_price(self, amount: float) -> str:
        """Format a home's price, such as "$180" for a night or "₹12,500/month"."""
        return self.format_money(amount) + ("/month" if self.is_monthly else "")
