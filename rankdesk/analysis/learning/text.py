"""A learning report in plain words, shared by the page and the command."""

from datetime import date

from rankdesk.analysis.experiments.plans import MAX_EXPERIMENT_NAME_LENGTH
from rankdesk.analysis.learning.reports import Report, Score
from strategies.base.phrases import count_noun, join_with_and, long_date
from strategies.features.model_features import feature_named

ECHO_WARNING_SHARE = 0.3  # warn when features that echo the logged order have this share of the importance
SHAPE_DESCRIPTIONS = {
    "additive": "each feature counts by itself",
    "interacting": "features can strengthen or weaken each other",
    "plain": "features can strengthen or weaken each other, with no restraint",
}
DIRECTION_LABELS = {"more": "Higher is better", "less": "Lower is better", "mixed": "It depends"}
SCALE_NOTE = "A score of 1 would put every booked home first (NDCG@10)."
POSITION_BIAS_NOTE = (
    "Guests book what they see first, so the plain score favours the order that was shown, whatever its "
    "merit. The other counts a booking for more the further down it was, which is closer, but an estimate. "
    "Only homes that were shown are reordered. An A/B test settles it."
)


def _is_clear(report: Report) -> bool:
    return abs(report.strategy.corrected_ndcg - report.live.corrected_ndcg) > report.margin


def headline(report: Report) -> str:
    """Say whether the strategy beats the live one on corrected NDCG, beyond the margin of error."""
    judged, live = report.strategy, report.live
    if judged.reference == live.reference:
        return f"“{judged.label}” is the live strategy"
    if not _is_clear(report):
        return f"Too close to call between “{judged.label}” and the live “{live.label}”"
    direction = "higher" if judged.corrected_ndcg > live.corrected_ndcg else "lower"
    return f"“{judged.label}” puts booked homes {direction} than the live “{live.label}”"


def describe_evidence(report: Report) -> str:
    """Say which searches and scores the headline rests on."""
    judged, live = report.strategy, report.live
    searches = count_noun(report.searches, "search", "searches")
    unseen = " that the model never saw" if report.feature_importance else ""
    scope = f"On {searches} with a booking{unseen}, {_period(report.first_day, report.last_day)}, it scores "
    against = f" against {live.corrected_ndcg:.3f}" if judged.reference != live.reference else ""
    chance = f" A gap of up to {report.margin:.3f} could be chance." if against else ""
    return f"{scope}{judged.corrected_ndcg:.3f}{against}, allowing for position.{chance}"


def scores_by_label(report: Report) -> dict[str, Score]:
    """Return the report's scores by their labels. A strategy that is the live one comes once."""
    judged = (
        {report.strategy.label: report.strategy} if report.strategy.reference != report.live.reference else {}
    )
    return judged | {f"{report.live.label} (live)": report.live, report.logged.label: report.logged}


def experiment_name(label: str, market_name: str) -> str:
    """Suggest a name for an experiment that tests this strategy in this market."""
    return (label if market_name in label else f"{label} in {market_name}")[
        :MAX_EXPERIMENT_NAME_LENGTH
    ].strip()


def warnings(report: Report) -> list[str]:
    """Return a warning if the model rests largely on features that the logged pages were sorted by."""
    echoes = [feature for feature in report.feature_importance if feature.is_old_order]
    if not echoes or (
        sum(feature.share for feature in echoes) < ECHO_WARNING_SHARE
        and echoes[0] != report.feature_importance[0]
    ):
        return []
    names = join_with_and([f"“{feature.label}”" for feature in echoes])
    return [
        f"{sum(feature.share for feature in echoes):.0%} of this model rests on {names}, which the logged "
        "pages were sorted by. It may only be repeating the old order. Train it without that, or turn on the "
        "page rule Exploration for a while and use propensity weights."
    ]


def notes(report: Report) -> list[str]:
    """Return sentences on how the model was trained, and on the limits of the evaluation."""
    sentences, training = [], report.training
    if training:
        unbooked = training.searches - training.booked_searches
        sentences.append(
            f"Trained on {count_noun(training.booked_searches, 'search', 'searches')} with a booking"
            + (f" and {unbooked:,} with a long view, contact or visit request" if unbooked else "")
            + f", {_period(training.first_day, training.last_day)}. Of {len(training.gains)} shapes, "
            f"later bookings chose the {training.shape} one: {SHAPE_DESCRIPTIONS[training.shape]}."
        )
        if training.identifiers:
            names = join_with_and([f"“{feature_named(name).label}”" for name in training.identifiers])
            sentences.append(f"Left out as an id or a place, which would only name homes: {names}.")
    if older := report.earliest_known + (training.earliest_known if training else 0):
        sentences.append(
            f"For {count_noun(older, 'search', 'searches')} from before their homes were stored, the homes' "
            "earliest known values stand in for those of the time."
        )
    source = "the shuffled searches" if report.propensity else "like homes in different positions"
    sentences.append(
        f"Attention by position is estimated from {source}. A replay uses today's priorities, and counts "
        "revenue per view as neutral."
    )
    return sentences


def _period(first: date, last: date) -> str:
    return f"on {long_date(first)}" if first == last else f"from {long_date(first)} to {long_date(last)}"
