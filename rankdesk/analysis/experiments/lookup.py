"""The experiments that there are: those set up here, and those that only imported searches name."""

from sqlalchemy import text
from sqlalchemy.orm import Session

from rankdesk.analysis.experiments.measures import USUAL_CHANGE, USUAL_MEASURE
from rankdesk.core.actors import Actor, Right
from rankdesk.core.errors import RankdeskError
from rankdesk.store.catalog.experiments import Experiment, load_experiments
from rankdesk.store.catalog.strategy_registry import Library
from rankdesk.store.desk import Desk
from strategies.index.text import fold

# One step down the index for each name, where DISTINCT would read every search.
LOGGED_NAMES = text("""
    WITH RECURSIVE names (name) AS (
        SELECT min(experiment) FROM searches
        UNION ALL
        SELECT (SELECT min(experiment) FROM searches WHERE experiment > name)
        FROM names WHERE name IS NOT NULL
    )
    SELECT name FROM names WHERE name IS NOT NULL
""")
ORDER = ("running", "draft", "stopped", "imported")


def list_experiments(desk: Desk, actor: Actor) -> list[Experiment]:
    """Running ones first, and the newest first of each kind."""
    actor.require(Right.SEE_INSIDE)
    with desk.read() as session:
        return all_experiments(session)


def all_experiments(session: Session) -> list[Experiment]:
    """An imported one has no arms and no market here until its plan is given."""
    stored = load_experiments(session, {one.id: one for one in Library.load(session).versions})
    names = sorted(set(session.scalars(LOGGED_NAMES)) - {one.name for one in stored})
    imported = [Experiment(name, None, (), USUAL_MEASURE, USUAL_CHANGE, is_imported=True) for name in names]
    return sorted([*reversed(stored), *imported], key=lambda one: ORDER.index(one.state))


def find_experiment(session: Session, name: str) -> Experiment:
    """By its exact name, else whatever its case and accents."""
    known = all_experiments(session)
    if alike := [one for one in known if fold(one.name) == fold(name)]:
        return max(alike, key=lambda one: one.name == name)
    hint = f" There are: {', '.join(one.name for one in known[:20])}." if known else ""
    raise RankdeskError(f"There is no experiment “{name}”.{hint}")
