"""The written summary, and the notes on what it rests on. All of it is computed, and plain text."""

from dataclasses import dataclass
from itertools import combinations

from rankdesk.analysis.comparison.answers import NOT_ENOUGH, Answer, Answers, named
from rankdesk.analysis.comparison.comparing import Comparison
from rankdesk.analysis.comparison.sample import REDRAWS
from rankdesk.analysis.comparison.tables import MEASURES
from rankdesk.analysis.forecast import tables
from rankdesk.analysis.forecast.verdicts import percent
from rankdesk.merchandising.publishing.gaps import gaps, missing_values
from rankdesk.tracking.events.sampling import DAYS
from strategies.base.phrases import count, long_date

# How page one differs in a figure: the words for the most and the least, and the ratio worth a mention.
CONTRASTS = {
    "price": ("dearest", "cheapest", "{}", 1.1),
    "capacity": ("roomiest", "smallest", "sleeps {}", 1.1),
    "distance_miles": ("furthest out", "closest in", "{}", 1.25),
}


@dataclass(frozen=True)
class Summary:
    headline: str
    sentences: tuple[str, ...]


def summary_of(comparison: Comparison, answers: Answers) -> Summary:
    sentences = (
        *_contrasts(comparison),
        _overlap(comparison),
        *_lacking(comparison),
        *_anonymous(comparison),
    )
    return Summary(_headline(answers.earning, answers.fairness), sentences)


def scope(comparison: Comparison) -> str:
    sample = comparison.sample
    origin = "logged" if sample.typical.are_logged else "generated"
    owners = f" of {count(len(sample.holdings), 'owner')}" * sample.has_owners
    return (
        f"{len(sample.typical):,} {origin} searches over {count(len(sample.portfolio), 'home')}{owners}, "
        f"as of {long_date(sample.market.today(sample.now))}"
    )


def notes_on(comparison: Comparison) -> list[str]:
    sample, forecast = comparison.sample, comparison.forecast
    notes = [f"The homes of {sample.market.name} are made up."] * sample.market.is_demo
    if sample.typical.are_logged:
        origin = f"The searches are real guests', from the last {DAYS} days: one for each visitor."
    else:
        places = count(len(set(sample.typical.places)), "place")
        origin = f"The searches are generated, around {places} in proportion to their homes."
    notes.append(" ".join([origin, *sample.typical.notes]))
    notes.append(
        f"Page one holds {sample.market.page_size} homes. Attention is assumed to fade down it, and to end "
        f"there. To see how sure a lead is, the searches are sampled again at random {REDRAWS} times. That "
        "allows for luck in which searches were picked, but not for guests who search differently."
    )
    if forecast and forecast.result:
        caveat = "Real guests may choose differently from the assumed ones."
        about = [f"Revenue is from forecast {forecast.id}.", tables.scope(forecast.plan, forecast.result)]
        notes.append(" ".join([*about, caveat, *comparison.outdated]))
    if sample.has_owners and (
        unowned := sum(not one for one in sample.catalog.homes["owner_id"][sample.portfolio])
    ):
        notes.append(
            f"A home with no owner counts as an owner of its own. That applies to {count(unowned, 'home')}."
        )
    for version in comparison.versions:
        notes += [
            f"For “{version.label}”: {gap}" for gap in gaps(sample.catalog, version.strategy, [sample.market])
        ]
    return notes


def _headline(earning: Answer, fairness: Answer) -> str:
    fair = fairness.headline + " on page one" * bool(fairness.doubt)
    if earning.is_clear and earning.leaders == fairness.leaders:
        return f"{earning.headline} in simulation, and{fair.removeprefix(named(fairness.leaders))}."
    if earning.is_clear and fairness.is_clear:
        return f"{earning.headline} in simulation, but {fair}."
    if earning.is_clear:
        earns = f"{earning.headline} in simulation."
    elif earning.leaders:
        earns = _tie(earning, "simulated revenue", "earn the most in simulation")
    elif earning.headline == NOT_ENOUGH:
        earns = "There is not enough data to say which earns more."
    else:
        earns = "Which earns more is not known until a forecast has run."
    if fairness.is_clear:
        return f"{fair}. {earns}"
    if fairness.leaders:
        return f"{_tie(fairness, 'fairness', 'are fairest to owners')} {earns}"
    return f"{earns} There is not enough data to say which is fairer to owners."


def _tie(answer: Answer, matter: str, both_win: str) -> str:
    if len(answer.leaders) < len(answer.bars):
        return f"{named(answer.leaders)} {both_win}, with no clear difference between them."
    return f"There is no clear difference in {matter} between {named(answer.leaders)}."


def _contrasts(comparison: Comparison) -> list[str]:
    sentences: list[str] = []
    for name, (most, least, form, ratio) in CONTRASTS.items():
        values = dict(zip(comparison.labels, (getattr(one, name) for one in comparison.figures), strict=True))
        if None in values.values() or max(values.values()) <= ratio * min(values.values()):
            continue
        high, low = (
            f"{named([label for label, own in values.items() if own == value])} "
            f"({form.format(MEASURES[name].show(comparison.sample, value))})"
            for value in (max(values.values()), min(values.values()))
        )
        sentences.append(f"{'It' if sentences else 'Page one'} is {most} with {high} and {least} with {low}.")
    return sentences


def _overlap(comparison: Comparison) -> str:
    labels, overlaps = comparison.labels, comparison.overlaps
    pairs = {(one, other): overlaps[one][other] for one, other in combinations(range(len(labels)), 2)}
    (one, other), share = max(pairs.items(), key=lambda pair: pair[1])
    both = named([labels[one], labels[other]])
    if share == 1:
        return f"In every search, {both} have the same homes on page one."
    if share == 0:
        return "They never have a home on page one in common."
    if len(pairs) == 1:
        return f"They have {percent(share)} of page one in common."
    return f"The most alike are {both}, with {percent(share)} of page one in common."


def _anonymous(comparison: Comparison) -> list[str]:
    personal = [one.label for one in comparison.versions if one.strategy.is_personal]
    if not personal:
        return []
    return [f"These guests are anonymous, so what members get from {named(personal)} is not counted."]


def _lacking(comparison: Comparison) -> list[str]:
    catalog, market = comparison.sample.catalog, comparison.market
    blind = [one.label for one in comparison.versions if missing_values(catalog, one.strategy, [market])]
    return (
        [f"Most homes here lack values that matter to {named(blind)}: see the notes below."] if blind else []
    )
