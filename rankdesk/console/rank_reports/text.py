"""Describes where a home ranks in plain sentences, for both the page and the printable report.

A home's “usual” rank is its median rank among the typical searches that show it.
"""

from typing import NamedTuple

from rankdesk.analysis.rank_reports.figures import RankStats
from rankdesk.analysis.rank_reports.levers import Lever
from rankdesk.analysis.rank_reports.overview import RankHistory
from rankdesk.analysis.rank_reports.search_check import SearchCheck
from rankdesk.analysis.rank_reports.survey import PlaceRanks, Survey
from rankdesk.console.widgets.search_summary import describe_query
from rankdesk.search.results import page_of_rank
from rankdesk.tracking.events.sampling import SAMPLE_DAYS
from strategies.base.markets import Market
from strategies.base.phrases import join_with_and

NO_VALUE = "–"


class Answer(NamedTuple):
    """A headline with supporting sentences. `is_hidden` is whether guests mostly cannot find the home."""

    headline: str
    details: list[str]
    is_hidden: bool


def usual_answer(survey: Survey, *, is_listed: bool = True) -> Answer:
    """Summarise where typical searches show a home. Without `is_listed`, say where they would show it.

    The headline is the most common outcome, so a home that is mostly missing is not flattered.
    """
    figures = survey.figures
    if "active" in survey.all_failures or not figures.searches:
        return Answer("No search shows this home, because it is deactivated.", [], True)
    if survey.hidden_by and not survey.is_unbookable:
        mostly, hidden = "mostly " if figures.found else "", len(survey.hidden_failures)
        headline = f"This home is {mostly}hidden from guests, because {join_with_and(survey.hidden_by)}."
        fits = f"It fits {hidden + figures.found:,} of {figures.searches:,} typical searches"
        return Answer(headline, [f"{fits}, and is left out of {hidden if figures.found else 'all'}."], True)
    details, causes = _describe_misses(survey), join_with_and(survey.causes)
    if figures.median is None:
        because = "mostly because" if len(survey.missed_by_cause) > len(survey.causes) else "because"
        return Answer(f"No typical search shows this home, {because} {causes}.", details, True)
    if survey.decision:
        details.insert(0, f"The main cause of that rank is that {survey.decision.value}.")
    ahead, compared = survey.against_similar
    if compared:
        share = {0: "behind all", compared: "ahead of all"}.get(ahead, f"ahead of {ahead}")
        details.append(f"It mostly ranks {share} of the {compared} most similar homes nearby.")
    position = f"rank {figures.median:,}, on page {page_of_rank(figures.median, survey.market.page_size):,}"
    if survey.is_unbookable:
        details.insert(0, f"It shows only in searches without dates, usually at {position}.")
    if 2 * figures.found < figures.searches:
        headline = (
            f"Most searches {'miss' if is_listed else 'would miss'} this home, mainly because {causes}."
        )
        if not survey.is_unbookable:
            details.insert(0, f"In the others it is usually at {position}.")
        return Answer(headline, details, True)
    if survey.is_unbookable:
        return Answer(f"No search with dates shows this home, because {causes}.", details, True)
    return Answer(
        f"Guests {'' if is_listed else 'would '}usually find this home at {position}.", details, False
    )


def _describe_misses(survey: Survey) -> list[str]:
    """Return a sentence that counts by cause the searches that miss a home, or nothing if none does."""
    if not (missed := survey.missed_by_cause):
        return []
    total = survey.figures.searches - survey.figures.found
    start = f"Of {survey.figures.searches:,} searches, {total:,} {'misses' if total == 1 else 'miss'} it"
    if len(missed) == 1:
        return [f"{start}, because {missed[0][0]}."]
    overlap = ", some for more than one cause" if sum(dict(missed).values()) > total else ""
    return [f"{start}{overlap}: {join_with_and([f'{cause} ({number:,})' for cause, number in missed])}."]


def search_answer(check: SearchCheck, search: str = "This search") -> Answer:
    """Say where one search shows the home, or why it does not. `search` is the sentence's subject."""
    why = check.explanation
    if why.rank is None:
        return Answer(
            f"{search} does not show the home.",
            [f"{exclusion.reason}." for exclusion in why.excluded_by],
            True,
        )
    return Answer(
        f"{search} shows it at rank {why.rank:,} of {why.total:,}, on page {check.page:,}.", [], False
    )


def answer_with_search(check: SearchCheck, *, is_bare: bool = False) -> str:
    """Say where one search shows the home, describing the search, for where its controls are not in sight.

    `is_bare` adds that it has no dates or filters. Such a search has more results than the typical ones, and
    so may give a worse rank.
    """
    described = describe_query(check.query) + (", with no dates or filters" if is_bare else "")
    answer = search_answer(check, f"A search {described}{',' if ', ' in described else ''}")
    return " ".join([answer.headline, *answer.details])


def key_figures(figures: RankStats) -> dict[str, str]:
    """Return the four headline figures, formatted, by label."""
    ends = [f"{rank:,}" for rank in (figures.best, figures.worst) if rank]
    return {
        "Usual rank": f"{figures.median:,}" if figures.median else NO_VALUE,
        "Best to worst": "–".join(dict.fromkeys(ends)) or NO_VALUE,
        "On page one": _format_share(figures.on_page_one, figures.searches),
        "Shown at all": _format_share(figures.found, figures.searches),
    }


def _format_share(part: int, whole: int) -> str:
    """Format a share as a percentage that rounds to 0% only for none, and to 100% only for all."""
    if not whole:
        return NO_VALUE
    return f"{min(max(round(100 * part / whole), part > 0), 100 - (part < whole)):d}%"


def place_row(place: PlaceRanks) -> dict[str, str]:
    """Return the table row of one searched place, by column title."""
    return {"Place searched": place.name, "Searches": f"{place.figures.searches:,}"} | key_figures(
        place.figures
    )


def describe_typical_searches(survey: Survey, market: Market) -> str:
    """Explain where the typical searches come from: sampled from the log, or generated."""
    if survey.query_set.are_logged:
        return (
            f"Typical searches are {len(survey.query_set):,} real searches in {market.name}, by different "
            f"guests in the last {SAMPLE_DAYS} days, ranked as of today. Dates that have passed are moved "
            "ahead by whole weeks. The usual rank is the middle one among those that show the home."
        )
    assumptions = ", budgets and move-in dates" if market.is_monthly else " and weekends"
    return " ".join(
        [
            f"Typical searches are {len(survey.query_set):,} generated searches across {market.name}: its",
            f"areas in proportion to their homes, with assumed party sizes{assumptions} up to eight weeks",
            "ahead. The usual rank is the middle one among those that show the home.",
            *survey.query_set.notes,
        ]
    )


def describe_lever_outcome(lever: Lever, searches: int) -> str:
    """Describe what a change to the home would gain over `searches` searches, such as "rank 64 to 41"."""
    if lever.opens_dates:
        return "searches with dates can show it again"
    parts = []
    if lever.found_after != lever.found_before and searches > 1:
        parts.append(
            f"shown in {lever.found_after:,} of {searches:,} searches instead of {lever.found_before:,}"
        )
    if lever.improves_rank:
        parts.append(f"rank {lever.rank_before:,} to {lever.rank_after:,}")
    elif lever.rank_after and not lever.rank_before:
        parts.append(f"{'usually' if searches > 1 else 'shown'} at rank {lever.rank_after:,}")
    return ", ".join(parts)


def no_lever_message(found: int) -> str:
    """Say that no change to the home helps. `found` is the number of searches that show it."""
    if found:
        return "None of the changes that were tried would move it up."
    return "No change to the home would be enough to show it."


def describe_history(history: RankHistory, market: Market) -> str:
    """Return the caption of the chart of rank over time, or the reason that there is no chart."""
    if len(history.days) < 2:
        return "There is no earlier day to compare with yet. Ranks are recorded once a day."
    if not any(day.figures.found for day in history.days):
        return "No typical search showed it on any recorded day."
    text = "Its usual rank in each day's typical searches."
    if not any(day.is_simulated for day in history.days):
        return text
    source = "this made-up market" if market.is_demo else "another day's homes and calendars"
    return f"{text} Hollow points are simulated from {source}, not recorded on the day."
