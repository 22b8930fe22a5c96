"""What owners, staff and OpenSearch are given for a strategy, on a catalog with no database behind it."""

from types import SimpleNamespace

from rankdesk.analysis.rank_reports.method import describe_method
from rankdesk.analysis.rank_reports.reasons import reasons_for
from rankdesk.analysis.rank_reports.subjects import Subject
from rankdesk.search.opensearch.servable import why_unservable
from strategies.engine import rank
from strategies.explain import explain
from strategies.strategy import Strategy
from tests.strategies.builders import NOW, search_of


def unchecked_strategy(*, signals=(), rules=()):
    """Build a strategy whose parts need not be registered. With no signals, it sorts by price."""
    return Strategy.model_construct(sort=None if signals else "price", signals=signals, rules=rules)


def version_of(strategy):
    return SimpleNamespace(strategy=strategy, name="trial", label="trial")


def snapshot_of(catalog, strategy):
    """Stand in for a snapshot in which `strategy` is live everywhere."""
    return SimpleNamespace(catalog=catalog, registry=SimpleNamespace(live=lambda *_: version_of(strategy)))


def method_of(catalog, strategy):
    """Return what "How ranking works" says in the first market."""
    return describe_method(snapshot_of(catalog, strategy), catalog.markets[1], NOW)


def reasons_of(catalog, strategy, *, for_staff):
    """Return the reasons of the last home of a search, compared with all the others."""
    ranking = rank(catalog, strategy, search_of(catalog))
    row = int(ranking.rows[-1])
    subject = Subject(snapshot_of(catalog, strategy), row, for_staff)
    return reasons_for(subject, ranking, ranking.rows[:-1], explain(ranking, row))


def refusal_of(strategy):
    return why_unservable(version_of(strategy))
