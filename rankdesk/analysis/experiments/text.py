"""A read-out in plain words."""

from math import isfinite

from rankdesk.analysis.experiments.contrasts import MIN_BOOKERS, Contrast
from rankdesk.analysis.experiments.durations import format_days, round_to_two_digits
from rankdesk.analysis.experiments.guardrails import complaints_rose
from rankdesk.analysis.experiments.measures import MEASURES, Measure
from rankdesk.analysis.experiments.plans import is_aa_test
from rankdesk.analysis.experiments.readouts import Readout
from rankdesk.analysis.experiments.verdicts import SPLIT_ALPHA
from rankdesk.store.catalog.experiments import Experiment
from strategies.base.phrases import count_noun, format_figure, join_with_and

MAX_OVERRIDDEN_SHARE = 0.2


def format_change(share: float) -> str:
    """Format a relative change as a signed percentage. An infinite one is "any rise"."""
    return f"{'−' if share < 0 else '+'}{_format_magnitude(share)}" if isfinite(share) else "any rise"


def _format_magnitude(share: float) -> str:
    return f"{abs(share):,.{0 if abs(share) >= 0.2 else 1}%}"


def format_interval(contrast: Contrast) -> str:
    return f"{format_change(contrast.low)} to {format_change(contrast.high)}"


def short_name(experiment: Experiment, index: int) -> str:
    """Name an arm for a sentence, in quotes, by what sets it apart."""
    arm = experiment.arms[index]
    if not arm.strategy:
        return f"“{arm.name}”"
    if [other.strategy for other in experiment.arms].count(arm.strategy) == 1 and not arm.page_size:
        return f"“{arm.strategy}”"
    return f"“{arm.label}”"


def headline(readout: Readout) -> str:
    """State the verdict in one line."""
    experiment, verdict = readout.experiment, readout.verdict
    if verdict.outcome == "withheld":
        return f"No verdict: {_withheld_reason(readout)[0]}"
    if experiment.state == "draft" and not readout.tallies.visitors:
        return "Not started"
    if verdict.outcome == "too_early":
        if experiment.state != "running":
            return "Too early to tell" + ("" if experiment.is_imported else ": it stopped too soon")
        wait = readout.remaining
        return (
            f"Too early to tell: {format_days(wait.days, 'more ')}"
            if wait and wait.days
            else "Too early to tell"
        )
    control, lead = short_name(experiment, 0), short_name(experiment, verdict.lead + 1)
    if verdict.outcome == "level":
        return f"No real difference: {lead} is within {format_figure(experiment.change)}% of {control}"
    subject = "Every other arm" if verdict.outcome == "worse" and len(experiment.arms) > 2 else lead
    objections = drawbacks(readout)
    return f"{subject} is {verdict.outcome} than {control}" + (
        f", but it {join_with_and(objections)}" if objections else ""
    )


def drawbacks(readout: Readout) -> list[str]:
    """Return phrases on what speaks against a verdict of better or worse."""
    verdict = readout.verdict
    is_better = verdict.outcome == "better"
    objections = breached_harms(readout, verdict.lead + 1) if is_better else []
    other = _secondary_measure(readout)
    if (
        (contrast := readout.contrast(verdict.lead + 1, other))
        and contrast.is_significant
        and (contrast.low > 0) != is_better
    ):
        objections.append(f"{'lowers' if is_better else 'raises'} {other.phrase}")
    return objections


def breached_harms(readout: Readout, index: int) -> list[str]:
    """Return the phrase of each guardrail that an arm breaches."""
    return [guardrail.harm for guardrail in readout.guardrails if guardrail.breached[index]]


def explanation(readout: Readout) -> str:
    """Say what the headline rests on."""
    experiment, verdict, wait = readout.experiment, readout.verdict, readout.remaining
    if verdict.outcome == "withheld":
        return _withheld_reason(readout)[1]
    index, sentences = verdict.lead + 1, []
    if not readout.tallies.visitors:
        return "No visitor is enrolled yet. Only searches through the API with a visitor id take part."
    if not (contrast := readout.contrast(index, readout.measure)):
        sentences.append(f"Judging begins once each arm can expect {MIN_BOOKERS} visitors who book.")
    else:
        name, other = short_name(experiment, index), _secondary_measure(readout)
        sentences.append(f"With {name}, {readout.measure.phrase} is {_describe_change(contrast)}.")
        if second := readout.contrast(index, other):
            differs = ", though," if (second.change > 0) != (contrast.change > 0) else ""
            sentences.append(f"{other.title}{differs} is {_describe_change(second)}.")
    if verdict.outcomes.count("better") > 1:
        sentences.append("Other arms beat the control too; this one is ahead, but may not be the best.")
    if wait:
        needs = "needs" if experiment.state == "running" else "would have needed"
        sentences.append(
            f"It {needs} about {count_noun(round_to_two_digits(wait.visitors), 'more visitor')}."
        )
        if wait.days_with_everyone and wait.days_with_everyone != wait.days:
            sentences.append(f"Ramped up to everyone, that is {format_days(wait.days_with_everyone)}.")
    return " ".join(sentences)


def warnings(readout: Readout) -> list[str]:
    """Return sentences on what needs attention and is not in the headline."""
    experiment, verdict, sentences = readout.experiment, readout.verdict, []
    if verdict.outcome == "withheld":
        return []
    for index, outcome in enumerate(verdict.outcomes, 1):
        faults = [] if index == verdict.winner else breached_harms(readout, index)
        if outcome == "worse" != verdict.outcome:
            faults.insert(0, "is worse than the control")
        if faults:
            sentences.append(f"{short_name(experiment, index)} {join_with_and(faults)}.")
    if complaints_rose(len(readout.complaints), readout.complaints_before):
        sentences.append("Owners complain more than they did before it began.")
    for arm, served in zip(experiment.arms, readout.served, strict=True):
        for number, what in ((served.other_order, "sort or strategy"), (served.other_size, "page size")):
            if number > MAX_OVERRIDDEN_SHARE * served.searches:
                sentences.append(
                    f"{number / served.searches:.0%} of searches in {arm.name} asked for their own {what}, "
                    "which waters down any difference."
                )
    return sentences


def notes(readout: Readout) -> list[str]:
    """Return sentences on what was assumed or left out."""
    experiment, tallies, sentences = readout.experiment, readout.tallies, []
    if readout.is_plan_assumed:
        control = short_name(experiment, 0)
        sentences.append(
            f"No plan was given, so the split is taken to be even and {control} to be the control."
        )
    if is_aa_test(experiment, readout.market):
        sentences.append("All arms give guests the same, so any difference is luck.")
    if tallies.anonymous_searches:
        sentences.append(f"Searches with no visitor id are left out: {tallies.anonymous_searches:,}.")
    if tallies.mixed_visitors:
        sentences.append(f"Visitors who were in several arms are left out: {tallies.mixed_visitors:,}.")
    if not readout.has_one_currency:
        sentences.append("Its markets have different currencies, so revenue is left out.")
    if readout.winner and tallies.first and tallies.last and (tallies.last - tallies.first).days < 6:
        sentences.append("It covers less than a week, and guests on other days may differ.")
    return sentences


def _secondary_measure(readout: Readout) -> Measure:
    """Return the secondary measure: conversion if money decides, else revenue per visitor."""
    return MEASURES["conversion" if readout.measure.is_money else "revenue_per_visitor"]


def _describe_change(contrast: Contrast) -> str:
    size = f"{_format_magnitude(contrast.change)} " if isfinite(contrast.change) else ""
    luck = "" if contrast.is_significant else ", which could be luck"
    return f"{size}{'higher' if contrast.change >= 0 else 'lower'} ({format_interval(contrast)}){luck}"


def _withheld_reason(readout: Readout) -> tuple[str, str]:
    """Return why the verdict is withheld, as a phrase for the headline and an explanation."""
    arms, tallies, p = readout.experiment.arms, readout.tallies, readout.verdict.split_p
    if len(arms) < 2:
        return "only one arm has visitors", f"Every search is in “{arms[0].name}”, so nothing compares."
    if p >= SPLIT_ALPHA:
        return (
            "visitors were in more than one arm",
            f"{tallies.mixed_visitors:,} of {tallies.mixed_visitors + tallies.visitors:,} visitors met "
            "several arms, so their bookings belong to none. Check how the system that ran it assigned "
            "them.",
        )
    total_weight = sum(arm.weight for arm in arms)
    shares = [
        f"“{arm.name}” has {tally.visitors:,} "
        f"({tally.visitors / tallies.visitors:.1%}, not {arm.weight / total_weight:.1%})"
        for arm, tally in zip(arms, readout.arms, strict=True)
    ]
    advice = (
        "If the split was not meant to be even, give the experiment's plan."
        if readout.is_plan_assumed
        else "Look for searches that fail, are cached or go unlogged in one arm."
    )
    return (
        "visitors are not split as planned",
        f"Of {count_noun(tallies.visitors, 'visitor')}, {join_with_and(shares)}. Luck does that less than "
        f"once in {1 / SPLIT_ALPHA:,.0f} times, so the arms may hold different kinds of guest. {advice}",
    )
