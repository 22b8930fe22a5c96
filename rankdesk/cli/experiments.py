"""`rankdesk experiment`: plans, runs and reports A/B tests of strategies."""

from dataclasses import asdict
from itertools import zip_longest
from typing import TYPE_CHECKING, Annotated

import typer

from rankdesk.analysis.experiments.measures import (
    DEFAULT_CHANGE,
    DEFAULT_ENROLMENT,
    DEFAULT_MEASURE,
    MEASURES,
)
from rankdesk.cli.shared import Format, FormatOption, print_json, print_line, print_table, say
from rankdesk.core.actors import local_actor
from rankdesk.core.errors import RankdeskError
from rankdesk.store.startup import open_desk

if TYPE_CHECKING:
    from rankdesk.analysis.experiments.plans import Plan
    from rankdesk.analysis.experiments.readouts import Readout

commands = typer.Typer(help="A/B tests of strategies on real guests.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="NAME")]
Strategies = Annotated[
    list[str], typer.Argument(metavar="STRATEGY...", help="One an arm, the control first: NAME[@VERSION].")
]
Market = Annotated[str, typer.Option(metavar="NAME")]
Split = Annotated[
    str | None, typer.Option(metavar="90,10", help="The arms' weights, in order. Even unless given.")
]
Enrol = Annotated[float, typer.Option(metavar="PERCENT", help="The visitors who take part.")]
MeasureOption = Annotated[str, typer.Option("--measure", help=f"What decides: {', '.join(MEASURES)}.")]
Change = Annotated[float, typer.Option(metavar="PERCENT", help="The change that is worth detecting.")]
Reason = Annotated[str | None, typer.Option(help="Shown in the history.")]


@commands.command("list")
def list_all(output: FormatOption = Format.table) -> None:
    """Every experiment, imported ones included."""
    from rankdesk.analysis.experiments.lookup import list_experiments
    from rankdesk.merchandising.publishing.reading import snapshot_without_homes

    with open_desk() as desk, desk.read() as session:
        experiments, markets = (
            list_experiments(desk, local_actor()),
            snapshot_without_homes(session).catalog.markets,
        )
    rows = [
        (
            experiment.name,
            experiment.state,
            experiment.market_id and markets[experiment.market_id].name,
            [arm.label for arm in experiment.arms],
        )
        for experiment in experiments
    ]
    if output is Format.json:
        print_json([dict(zip(("name", "state", "market", "arms"), row, strict=True)) for row in rows])
    else:
        print_table(["Name", "State", "Market", "Arms"], [(*row[:3], "; ".join(row[3])) for row in rows])


@commands.command()
def duration(
    strategies: Strategies,
    market: Market,
    split: Split = None,
    enrol: Enrol = DEFAULT_ENROLMENT,
    measure: MeasureOption = DEFAULT_MEASURE,
    change: Change = DEFAULT_CHANGE,
    visitors_a_day: Annotated[float | None, typer.Option(help="In place of the logged traffic.")] = None,
    conversion: Annotated[float | None, typer.Option(metavar="PERCENT", help="Goes with that.")] = None,
    output: FormatOption = Format.table,
) -> None:
    """How long an experiment would take at present traffic."""
    from rankdesk.analysis.experiments.durations import (
        assumed_traffic,
        describe_duration,
        planned_duration,
        traffic_of,
    )
    from rankdesk.merchandising.publishing.reading import snapshot_without_homes

    plan = _parse_plan("Planned", strategies, market, split, None, enrol, measure, change)
    is_stated = visitors_a_day is not None or conversion is not None
    if is_stated and measure != "conversion":
        raise RankdeskError("Stated traffic can plan for conversion alone.")
    with open_desk() as desk, desk.read() as session:
        draft = plan.draft(snapshot_without_homes(session))
        traffic = (
            assumed_traffic(visitors_a_day or 0, conversion or 0)
            if is_stated
            else traffic_of(desk, local_actor(), draft.market_id or 0)
        )
    wait, description = (
        traffic and planned_duration(draft, traffic),
        ". ".join(describe_duration(draft, traffic)),
    )
    if not wait:
        raise RankdeskError(f"{description} Give --visitors-a-day and --conversion.")
    if output is Format.json:
        print_json(asdict(wait))
    else:
        print_line(description)


@commands.command()
def create(
    name: Name,
    strategies: Strategies,
    market: Market,
    split: Split = None,
    page_sizes: Annotated[
        str | None, typer.Option(metavar="50,20", help="The arms' page sizes, in order.")
    ] = None,
    enrol: Enrol = DEFAULT_ENROLMENT,
    measure: MeasureOption = DEFAULT_MEASURE,
    change: Change = DEFAULT_CHANGE,
    start: Annotated[bool, typer.Option("--start", help="Start it as well.")] = False,
) -> None:
    """Set up an experiment as a draft, and say how long it will take."""
    from rankdesk.analysis.experiments.durations import describe_duration, traffic_of
    from rankdesk.analysis.experiments.lookup import find_experiment
    from rankdesk.analysis.experiments.managing import create_experiment

    plan = _parse_plan(name, strategies, market, split, page_sizes, enrol, measure, change)
    with open_desk() as desk:
        say(create_experiment(desk, local_actor(), plan, start=start))
        with desk.read() as session:
            draft = find_experiment(session, plan.name)
        say(". ".join(describe_duration(draft, traffic_of(desk, local_actor(), draft.market_id or 0))))


@commands.command()
def start(name: Name) -> None:
    """Begin to give visitors their arms."""
    from rankdesk.analysis.experiments.managing import start_experiment

    with open_desk() as desk:
        say(start_experiment(desk, local_actor(), name))


@commands.command()
def ramp(name: Name, percent: Annotated[float, typer.Argument(metavar="PERCENT")]) -> None:
    """Enrol more of the visitors. The arms' ratio stays, and nobody changes arm."""
    from rankdesk.analysis.experiments.managing import ramp_experiment

    with open_desk() as desk:
        say(ramp_experiment(desk, local_actor(), name, percent))


@commands.command()
def stop(name: Name, reason: Reason = None) -> None:
    """Give everyone the live strategy again. It cannot be restarted."""
    from rankdesk.analysis.experiments.managing import stop_experiment

    with open_desk() as desk:
        say(stop_experiment(desk, local_actor(), name, reason=reason))


@commands.command()
def publish(
    name: Name,
    arm: Annotated[str | None, typer.Option(help="This arm, whatever the verdict.")] = None,
    reason: Reason = None,
) -> None:
    """Make the winner live in the market, and end the experiment."""
    from rankdesk.analysis.experiments.managing import publish_arm

    with open_desk() as desk:
        if arm is None:
            from rankdesk.analysis.experiments.readouts import read_out
            from rankdesk.analysis.experiments.text import headline

            readout = read_out(desk, local_actor(), name)
            if readout.winner is None:
                raise RankdeskError(f"There is no winner. {headline(readout)}. Choose one with --arm.")
            arm = readout.winner.name
            say(f"{headline(readout)}.")
        say(publish_arm(desk, local_actor(), name, arm, reason=reason))


@commands.command()
def delete(name: Name) -> None:
    """Remove a draft."""
    from rankdesk.analysis.experiments.managing import delete_experiment

    with open_desk() as desk:
        say(delete_experiment(desk, local_actor(), name))


@commands.command()
def describe(
    name: Name,
    arms: Annotated[list[str], typer.Argument(metavar="ARM=WEIGHT...", help="Every arm, the control first.")],
    measure: MeasureOption = DEFAULT_MEASURE,
    change: Change = DEFAULT_CHANGE,
) -> None:
    """Give the plan of an imported experiment."""
    from rankdesk.analysis.experiments.managing import describe_experiment
    from rankdesk.analysis.experiments.plans import build_imported_plan

    split = {arm: weight for arm, _, weight in (pair.rpartition("=") for pair in arms)}
    if "" in split or len(split) < len(arms):
        raise RankdeskError("Write each arm once, as ARM=WEIGHT.")
    plan = build_imported_plan(split=split, measure=measure, change=change)
    with open_desk() as desk:
        say(describe_experiment(desk, local_actor(), name, plan))


@commands.command()
def report(name: Name, output: FormatOption = Format.table) -> None:
    """The verdict, its figures and the guardrails."""
    from rankdesk.analysis.experiments.data import readout_data
    from rankdesk.analysis.experiments.readouts import read_out

    with open_desk() as desk:
        readout = read_out(desk, local_actor(), name)
    if output is Format.json:
        print_json(readout_data(readout))
    else:
        _print_readout(readout)
    if readout.is_plan_assumed:
        say("To give the plan: rankdesk experiment describe NAME ARM=WEIGHT...")


def _parse_plan(
    name: str,
    strategies: list[str],
    market: str,
    split: str | None,
    page_sizes: str | None,
    enrol: float,
    measure: str,
    change: float,
) -> "Plan":
    """Build an experiment's plan from the command's options."""
    from rankdesk.analysis.experiments.plans import build_plan

    weights, sizes = (text.split(",") if text else [] for text in (split, page_sizes))
    if {len(weights), len(sizes)} - {0, len(strategies)}:
        raise RankdeskError(f"--split and --page-sizes each take {len(strategies)} numbers, one an arm.")
    arms = [
        {"strategy": strategy, "weight": 1 if weight is None else weight, "page_size": size or None}
        for strategy, weight, size in zip_longest(strategies, weights, sizes)
    ]
    return build_plan(name=name, market=market, arms=arms, enrolment=enrol, measure=measure, change=change)


def _print_readout(readout: "Readout") -> None:
    from rankdesk.analysis.experiments import tables, text

    def cell_text(cell: tables.Cell) -> str:
        contrast = cell.contrast
        change = (
            f", {text.format_change(contrast.change)} ({text.format_interval(contrast)})" if contrast else ""
        )
        return cell.text + change + (" (warning)" if cell.is_breached else "")

    experiment, simulated = readout.experiment, ", simulated" if readout.market.is_demo else ""
    print_line(f"{experiment.name} in {readout.market.name}: {experiment.state}{simulated}\n")
    lines = [f"{text.headline(readout)}.", text.explanation(readout), *text.warnings(readout), ""]
    print_line("\n".join(lines))
    rows = tables.count_rows(readout) | tables.measure_rows(readout) | tables.guardrail_rows(readout)
    print_table(
        ["", *(f">{arm.label}" for arm in experiment.arms)],
        [[title, *map(cell_text, cells)] for title, cells in rows.items()],
    )
    print_line("\n".join(["", tables.complaints_line(readout), *text.notes(readout)]))
