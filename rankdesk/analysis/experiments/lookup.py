"""Find experiments: those set up here, and those that only imported searches name."""

from sqlalchemy import text
from sqlalchemy.orm import Session

from rankdesk.analysis.experiments.measures import DEFAULT_CHANGE, DEFAULT_MEASURE
from rankdesk.core.actors import Actor, Right
from rankdesk.core.errors import RankdeskError
from rankdesk.store.catalog.experiments import Experiment, load_experiments
from rankdesk.store.catalog.strategy_registry import StrategyRegistry
from rankdesk.store.desk import Desk
from strategies.index.text import fold

# A loose index scan: one step down the index for each name, where DISTINCT would read every search.
LOGGED_NAMES = text("""
    WITH RECURSIVE names (name) AS (
        SELECT min(experiment) FROM searches
        UNION ALL
        SELECT (SELECT min(experiment) FROM searches WHERE experiment > name)
        FROM names WHERE name IS NOT NULL
    )
    SELECT name FROM names WHERE name IS NOT NULL
""")
STATE_ORDER = ("running", "draft", "stopped", "imported")


def list_experiments(desk: Desk, actor: Actor) -> list[Experiment]:
    """Return all experiments, the running ones first, and the newest first within each state."""
    actor.require(Right.SEE_INSIDE)
    with desk.read() as session:
        return all_experiments(session)


def all_experiments(session: Session) -> list[Experiment]:
    """Return the stored and the imported experiments.

    An imported one has no arms or market until its plan is given.
    """
    stored = load_experiments(
        session, {version.id: version for version in StrategyRegistry.load(session).versions}
    )
    names = sorted(set(session.scalars(LOGGED_NAMES)) - {experiment.name for experiment in stored})
    imported = [
        Experiment(name, None, (), DEFAULT_MEASURE, DEFAULT_CHANGE, is_imported=True) for name in names
    ]
    return sorted([*reversed(stored), *imported], key=lambda experiment: STATE_ORDER.index(experiment.state))


def find_experiment(session: Session, name: str) -> Experiment:
    """Find an experiment by its exact name, else ignoring case and accents. Raise if there is none."""
    known = all_experiments(session)
    if matches := [experiment for experiment in known if fold(experiment.name) == fold(name)]:
        return max(matches, key=lambda experiment: experiment.name == name)
    hint = f" There are: {', '.join(experiment.name for experiment in known[:20])}." if known else ""
    raise RankdeskError(f"There is no experiment “{name}”.{hint}")
