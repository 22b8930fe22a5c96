"""A comparison's written summary, and the notes on what it rests on, generated as plain text."""

from dataclasses import dataclass
from itertools import combinations

from rankdesk.analysis.comparison.answers import NOT_ENOUGH, Answer, Answers, join_quoted
from rankdesk.analysis.comparison.comparing import Comparison
from rankdesk.analysis.comparison.sample import BOOTSTRAP_SAMPLES
from rankdesk.analysis.comparison.tables import MEASURES
from rankdesk.analysis.forecast import tables
from rankdesk.analysis.forecast.verdicts import format_percent
from rankdesk.merchandising.publishing.gaps import data_gap_warnings, missing_value_warnings
from rankdesk.tracking.events.sampling import SAMPLE_DAYS
from strategies.base.phrases import count_noun, long_date

# By figure: the words for the highest and the lowest, the value's template, and the ratio worth a mention.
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
    """Summarise which strategy wins, and how their first pages differ."""
    sentences = (
        *_describe_contrasts(comparison),
        _describe_overlap(comparison),
        *_missing_value_caveats(comparison),
        *_personalisation_caveats(comparison),
    )
    return Summary(_headline(answers.earning, answers.fairness), sentences)


def describe_scope(comparison: Comparison) -> str:
    """Say how many searches, homes and owners were compared, and as of which day."""
    sample = comparison.sample
    origin = "logged" if sample.query_set.are_logged else "generated"
    owners = f" of {count_noun(len(sample.homes_per_owner), 'owner')}" if sample.has_owners else ""
    return (
        f"{len(sample.query_set):,} {origin} searches over "
        f"{count_noun(len(sample.portfolio), 'home')}{owners}, as of "
        f"{long_date(sample.market.today(sample.now))}"
    )


def comparison_notes(comparison: Comparison) -> list[str]:
    """Return the caveats: where the searches come from, what is assumed, and what data is missing."""
    sample, forecast = comparison.sample, comparison.forecast
    notes = [f"The homes of {sample.market.name} are made up."] if sample.market.is_demo else []
    if sample.query_set.are_logged:
        origin = f"The searches are real guests', from the last {SAMPLE_DAYS} days: one for each visitor."
    else:
        places = count_noun(len(set(sample.query_set.places)), "place")
        origin = f"The searches are generated, around {places} in proportion to their homes."
    notes.append(" ".join([origin, *sample.query_set.notes]))
    notes.append(
        f"Page one holds {sample.market.page_size} homes. Attention is assumed to fade down it, and to end "
        f"there. To see how sure a lead is, the searches are sampled again at random {BOOTSTRAP_SAMPLES} "
        "times. That allows for luck in which searches were picked, but not for guests who search "
        "differently."
    )
    if forecast and forecast.result:
        caveat = "Real guests may choose differently from the assumed ones."
        about = [
            f"Revenue is from forecast {forecast.id}.",
            tables.describe_scope(forecast.plan, forecast.result),
        ]
        notes.append(" ".join([*about, caveat, *comparison.outdated]))
    if sample.has_owners and (
        unowned := sum(not owner_id for owner_id in sample.catalog.homes["owner_id"][sample.portfolio])
    ):
        notes.append(
            "A home with no owner counts as an owner of its own. That applies to "
            f"{count_noun(unowned, 'home')}."
        )
    for version in comparison.versions:
        notes += [
            f"For “{version.label}”: {gap}"
            for gap in data_gap_warnings(sample.catalog, version.strategy, [sample.market])
        ]
    return notes


def _headline(earning: Answer, fairness: Answer) -> str:
    fair = f"{fairness.headline} on page one" if fairness.doubt else fairness.headline
    if earning.is_clear and earning.leaders == fairness.leaders:
        return f"{earning.headline} in simulation, and{fair.removeprefix(join_quoted(fairness.leaders))}."
    if earning.is_clear and fairness.is_clear:
        return f"{earning.headline} in simulation, but {fair}."
    if earning.is_clear:
        earns = f"{earning.headline} in simulation."
    elif earning.leaders:
        earns = _describe_tie(earning, "simulated revenue", "earn the most in simulation")
    elif earning.headline == NOT_ENOUGH:
        earns = "There is not enough data to say which earns more."
    else:
        earns = "Which earns more is not known until a forecast has run."
    if fairness.is_clear:
        return f"{fair}. {earns}"
    if fairness.leaders:
        return f"{_describe_tie(fairness, 'fairness', 'are fairest to owners')} {earns}"
    return f"{earns} There is not enough data to say which is fairer to owners."


def _describe_tie(answer: Answer, subject: str, both_win: str) -> str:
    if len(answer.leaders) < len(answer.bars):
        return f"{join_quoted(answer.leaders)} {both_win}, with no clear difference between them."
    return f"There is no clear difference in {subject} between {join_quoted(answer.leaders)}."


def _describe_contrasts(comparison: Comparison) -> list[str]:
    """Return a sentence for each of `CONTRASTS` in which the strategies differ enough."""
    sentences: list[str] = []
    for name, (most, least, template, ratio) in CONTRASTS.items():
        values = dict(
            zip(comparison.labels, (getattr(figures, name) for figures in comparison.figures), strict=True)
        )
        if None in values.values() or max(values.values()) <= ratio * min(values.values()):
            continue
        high, low = (
            f"{join_quoted([label for label, label_value in values.items() if label_value == value])} "
            f"({template.format(MEASURES[name].format_value(comparison.sample, value))})"
            for value in (max(values.values()), min(values.values()))
        )
        sentences.append(f"{'It' if sentences else 'Page one'} is {most} with {high} and {least} with {low}.")
    return sentences


def _describe_overlap(comparison: Comparison) -> str:
    """Say how much of page one the two most alike strategies have in common."""
    labels, overlaps = comparison.labels, comparison.overlaps
    pairs = {
        (first, second): overlaps[first][second] for first, second in combinations(range(len(labels)), 2)
    }
    (first, second), share = max(pairs.items(), key=lambda pair: pair[1])
    both = join_quoted([labels[first], labels[second]])
    if share == 1:
        return f"In every search, {both} have the same homes on page one."
    if share == 0:
        return "They never have a home on page one in common."
    if len(pairs) == 1:
        return f"They have {format_percent(share)} of page one in common."
    return f"The most alike are {both}, with {format_percent(share)} of page one in common."


def _personalisation_caveats(comparison: Comparison) -> list[str]:
    personal = [version.label for version in comparison.versions if version.strategy.is_personal]
    if not personal:
        return []
    return [f"These guests are anonymous, so what members get from {join_quoted(personal)} is not counted."]


def _missing_value_caveats(comparison: Comparison) -> list[str]:
    catalog, market = comparison.sample.catalog, comparison.market
    affected = [
        version.label
        for version in comparison.versions
        if missing_value_warnings(catalog, version.strategy, [market])
    ]
    return (
        [f"Most homes here lack values that matter to {join_quoted(affected)}: see the notes below."]
        if affected
        else []
    )
