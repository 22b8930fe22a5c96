"""The SQLAlchemy models of all tables, one subject in each file. Importing the package registers them all."""

from models.accounts import AccountRow, PasswordGuessRow, SignInRow
from models.base import Base
from models.calendars import CalendarChangeRow, CalendarRow, QueuedNightsRow, ReservationRow
from models.changes import ChangeRow
from models.erasures import ErasureRow
from models.events import EventRow
from models.experiments import ArmRow, ExperimentRow
from models.forecasts import ForecastRow
from models.geocoders import GeocoderLimitRow
from models.home_changes import HomeChangeRow, ListedHomesRow
from models.homes import HomeRow
from models.keys import KeyRow, SecretRow
from models.learning import EngagementRow, LearningRunRow, ModelRow
from models.mappings import MappingRow
from models.markets import AreaRow, MarketRow
from models.priorities import PriorityRow
from models.rank_snapshots import RankSlotRow, RankSnapshotRow
from models.reposts import OverruleRow, PhotosRow
from models.revenue import RevenueScoresRow
from models.searches import SearchPageRow, SearchRow
from models.strategies import PublicationRow, StrategyRow, VersionRow
from models.support import ComplaintRow, LookRequestRow, ReportLinkRow
from models.tasks import TaskRunRow
from models.traffic import TrafficRow

__all__ = [
    "AccountRow",
    "AreaRow",
    "ArmRow",
    "Base",
    "CalendarChangeRow",
    "CalendarRow",
    "ChangeRow",
    "ComplaintRow",
    "EngagementRow",
    "ErasureRow",
    "EventRow",
    "ExperimentRow",
    "ForecastRow",
    "GeocoderLimitRow",
    "HomeChangeRow",
    "HomeRow",
    "KeyRow",
    "LearningRunRow",
    "ListedHomesRow",
    "LookRequestRow",
    "MappingRow",
    "MarketRow",
    "ModelRow",
    "OverruleRow",
    "PasswordGuessRow",
    "PhotosRow",
    "PriorityRow",
    "PublicationRow",
    "QueuedNightsRow",
    "RankSlotRow",
    "RankSnapshotRow",
    "ReportLinkRow",
    "ReservationRow",
    "RevenueScoresRow",
    "SearchPageRow",
    "SearchRow",
    "SecretRow",
    "SignInRow",
    "StrategyRow",
    "TaskRunRow",
    "TrafficRow",
    "VersionRow",
]
