"""A read-out in plain words."""

from math import isfinite

from rankdesk.analysis.experiments.contrasts import FEWEST_BOOKERS, Contrast
from rankdesk.analysis.experiments.durations import roughly, span
from rankdesk.analysis.experiments.guardrails import complaints_rose
from rankdesk.analysis.experiments.measures import MEASURES, Measure
from rankdesk.analysis.experiments.plans import are_alike
from rankdesk.analysis.experiments.readouts import Readout
from rankdesk.analysis.experiments.verdicts import SPLIT_ALPHA
from rankdesk.store.catalog.experiments import Experiment
from strategies.base.phrases import count, figure, listing

OFTEN_OVERRIDDEN = 0.2


def signed(share: float) -> str:
    return f"{'−' if share < 0 else '+'}{_size(share)}" if isfinite(share) else "any rise"


def _size(share: float) -> str:
    return f"{abs(share):,.{0 if abs(share) >= 0.2 else 1}%}"


def interval(one: Contrast) -> str:
    return f"{signed(one.low)} to {signed(one.high)}"


def short_name(experiment: Experiment, place: int) -> str:
    """An arm by what sets it apart, for a sentence."""
    arm = experiment.arms[place]
    if not arm.strategy:
        return f"“{arm.name}”"
    if [one.strategy for one in experiment.arms].count(arm.strategy) == 1 and not arm.page_size:
        return f"“{arm.strategy}”"
    return f"“{arm.label}”"


def headline(readout: Readout) -> str:
    experiment, verdict = readout.experiment, readout.verdict
    if verdict.outcome == "withheld":
        return f"No verdict: {_fault(readout)[0]}"
    if experiment.state == "draft" and not readout.tallies.visitors:
        return "Not started"
    if verdict.outcome == "too_early":
        if experiment.state != "running":
            return "Too early to tell" + ("" if experiment.is_imported else ": it stopped too soon")
        wait = readout.wait
        return f"Too early to tell: {span(wait.days, 'more ')}" if wait and wait.days else "Too early to tell"
    control, lead = short_name(experiment, 0), short_name(experiment, verdict.lead + 1)
    if verdict.outcome == "level":
        return f"No real difference: {lead} is within {figure(experiment.change)}% of {control}"
    subject = "Every other arm" if verdict.outcome == "worse" and len(experiment.arms) > 2 else lead
    buts = drawbacks(readout)
    return f"{subject} is {verdict.outcome} than {control}" + (f", but it {listing(buts)}" if buts else "")


def drawbacks(readout: Readout) -> list[str]:
    """What speaks against a verdict of better or worse."""
    verdict = readout.verdict
    is_better = verdict.outcome == "better"
    buts = harms(readout, verdict.lead + 1) if is_better else []
    other = _counterpart(readout)
    if (one := readout.contrast(verdict.lead + 1, other)) and one.is_clear and (one.low > 0) != is_better:
        buts.append(f"{'lowers' if is_better else 'raises'} {other.words}")
    return buts


def harms(readout: Readout, place: int) -> list[str]:
    return [one.harm for one in readout.guardrails if one.breached[place]]


def explanation(readout: Readout) -> str:
    """What the headline rests on."""
    experiment, verdict, wait = readout.experiment, readout.verdict, readout.wait
    if verdict.outcome == "withheld":
        return _fault(readout)[1]
    place, sentences = verdict.lead + 1, []
    if not readout.tallies.visitors:
        return "No visitor is enrolled yet. Only searches through the API with a visitor id take part."
    if not (one := readout.contrast(place, readout.measure)):
        sentences.append(f"Judging begins once each arm can expect {FEWEST_BOOKERS} visitors who book.")
    else:
        name, other = short_name(experiment, place), _counterpart(readout)
        sentences.append(f"With {name}, {readout.measure.words} is {_moved(one)}.")
        if second := readout.contrast(place, other):
            differs = ", though," * ((second.change > 0) != (one.change > 0))
            sentences.append(f"{other.title}{differs} is {_moved(second)}.")
    if verdict.outcomes.count("better") > 1:
        sentences.append("Other arms beat the control too; this one is ahead, but may not be the best.")
    if wait:
        needs = "needs" if experiment.state == "running" else "would have needed"
        sentences.append(f"It {needs} about {count(roughly(wait.visitors), 'more visitor')}.")
        if wait.days_with_everyone and wait.days_with_everyone != wait.days:
            sentences.append(f"Ramped up to everyone, that is {span(wait.days_with_everyone)}.")
    return " ".join(sentences)


def warnings(readout: Readout) -> list[str]:
    """What needs attention and is not in the headline."""
    experiment, verdict, found = readout.experiment, readout.verdict, []
    if verdict.outcome == "withheld":
        return []
    for place, outcome in enumerate(verdict.outcomes, 1):
        faults = [] if place == verdict.winner else harms(readout, place)
        if outcome == "worse" != verdict.outcome:
            faults.insert(0, "is worse than the control")
        if faults:
            found.append(f"{short_name(experiment, place)} {listing(faults)}.")
    if complaints_rose(len(readout.complaints), readout.complaints_before):
        found.append("Owners complain more than they did before it began.")
    for arm, served in zip(experiment.arms, readout.served, strict=True):
        for number, what in ((served.other_order, "sort or strategy"), (served.other_size, "page size")):
            if number > OFTEN_OVERRIDDEN * served.searches:
                found.append(
                    f"{number / served.searches:.0%} of searches in {arm.name} asked for their own {what}, "
                    "which waters down any difference."
                )
    return found


def notes(readout: Readout) -> list[str]:
    """What was assumed or left out."""
    experiment, tallies, found = readout.experiment, readout.tallies, []
    if readout.is_assumed:
        control = short_name(experiment, 0)
        found.append(f"No plan was given, so the split is taken to be even and {control} to be the control.")
    if are_alike(experiment, readout.market):
        found.append("All arms give guests the same, so any difference is luck.")
    if tallies.nameless:
        found.append(f"Searches with no visitor id are left out: {tallies.nameless:,}.")
    if tallies.mixed:
        found.append(f"Visitors who were in several arms are left out: {tallies.mixed:,}.")
    if not readout.has_one_currency:
        found.append("Its markets have different currencies, so revenue is left out.")
    if readout.winner and tallies.first and tallies.last and (tallies.last - tallies.first).days < 6:
        found.append("It covers less than a week, and guests on other days may differ.")
    return found


def _counterpart(readout: Readout) -> Measure:
    return MEASURES["conversion" if readout.measure.is_money else "revenue_per_visitor"]


def _moved(one: Contrast) -> str:
    size = f"{_size(one.change)} " if isfinite(one.change) else ""
    luck = "" if one.is_clear else ", which could be luck"
    return f"{size}{'higher' if one.change >= 0 else 'lower'} ({interval(one)}){luck}"


def _fault(readout: Readout) -> tuple[str, str]:
    arms, tallies, p = readout.experiment.arms, readout.tallies, readout.verdict.split_p
    if len(arms) < 2:
        return "only one arm has visitors", f"Every search is in “{arms[0].name}”, so nothing compares."
    if p >= SPLIT_ALPHA:
        return (
            "visitors were in more than one arm",
            f"{tallies.mixed:,} of {tallies.mixed + tallies.visitors:,} visitors met several arms, so their "
            "bookings belong to none. Check how the system that ran it assigned them.",
        )
    whole = sum(arm.weight for arm in arms)
    shares = [
        f"“{arm.name}” has {one.visitors:,} "
        f"({one.visitors / tallies.visitors:.1%}, not {arm.weight / whole:.1%})"
        for arm, one in zip(arms, readout.arms, strict=True)
    ]
    cure = (
        "If the split was not meant to be even, give the experiment's plan."
        if readout.is_assumed
        else "Look for searches that fail, are cached or go unlogged in one arm."
    )
    return (
        "visitors are not split as planned",
        f"Of {count(tallies.visitors, 'visitor')}, {listing(shares)}. Luck does that less than once in "
        f"{1 / SPLIT_ALPHA:,.0f} times, so the arms may hold different kinds of guest. {cure}",
    )
