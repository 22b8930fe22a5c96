"""`rankdesk forecast`: simulates a market under several strategies, and shows the stored results."""

from dataclasses import asdict
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rankdesk.cli.progress import progress_bar
from rankdesk.cli.shared import Format, FormatOption, print_json, print_line, print_table, say
from rankdesk.core.actors import local_actor
from rankdesk.core.errors import RankdeskError
from rankdesk.store.desk import Desk
from rankdesk.store.startup import open_desk
from strategies.base.markets import Market

if TYPE_CHECKING:
    from rankdesk.analysis.forecast.plans import Plan
    from rankdesk.analysis.forecast.runs import Forecast

commands = typer.Typer(help="Simulate months of a market under several strategies.", no_args_is_help=True)

MarketName = Annotated[str, typer.Option("--market", metavar="NAME")]
Id = Annotated[int, typer.Argument(metavar="ID", help="As `forecast list` shows it.")]
Months = Annotated[int | None, typer.Option(help="Of 30 days each. 6 unless given.")]
Searches = Annotated[int | None, typer.Option(help="Searches a month. 1,000 unless given.")]
Runs = Annotated[int | None, typer.Option(help="Each has other guests. 5 unless given.")]
Seed = Annotated[int | None, typer.Option(help="Another seed brings other guests. 1 unless given.")]
AsOf = Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="The first day. Today unless given.")]
Assume = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=VALUE", help="See `forecast assumptions`. Repeat for more."),
]


@commands.command()
def run(
    names: Annotated[list[str], typer.Argument(metavar="STRATEGY...", help="NAME or NAME@VERSION.")],
    market: MarketName,
    with_suggestions: Annotated[
        list[str] | None,
        typer.Option(metavar="STRATEGY", help="Also this one, with its suggestions accepted every week."),
    ] = None,
    months: Months = None,
    searches: Searches = None,
    runs: Runs = None,
    seed: Seed = None,
    as_of: AsOf = None,
    assume: Assume = None,
    output: FormatOption = Format.table,
) -> None:
    """Give each strategy the same simulated guests, and keep the result."""
    from rankdesk.analysis.forecast.plans import build_plan

    sizes = {"months": months, "searches": searches, "runs": runs, "seed": seed, "as_of": as_of}
    with open_desk() as desk:
        snapshot = desk.snapshot()
        versions, suggested_versions = (
            [snapshot.registry.find(name) for name in references or ()]
            for references in (names, with_suggestions)
        )
        plan = build_plan(versions, suggested_versions, assumed=_parse_assumptions(assume), **sizes)
        _run(desk, snapshot.market(market), plan, output)


@commands.command()
def find(
    market: MarketName,
    tries: Annotated[int | None, typer.Option(help="How many strategies to try. 24 unless given.")] = None,
    months: Months = None,
    searches: Searches = None,
    runs: Runs = None,
    seed: Seed = None,
    as_of: AsOf = None,
    assume: Assume = None,
    output: FormatOption = Format.table,
) -> None:
    """Search weights and rings for a better strategy, and confirm the best on other guests."""
    from rankdesk.analysis.forecast.frontier import baseline_versions
    from rankdesk.analysis.forecast.plans import build_plan

    sizes = {"months": months, "searches": searches, "runs": runs, "seed": seed, "as_of": as_of}
    with open_desk() as desk:
        snapshot = desk.snapshot()
        chosen_market = snapshot.market(market)
        baselines = baseline_versions(snapshot.registry, chosen_market, datetime.now(UTC))
        _run(
            desk,
            chosen_market,
            build_plan(
                baselines, (), kind="frontier", tries=tries, assumed=_parse_assumptions(assume), **sizes
            ),
            output,
        )


@commands.command()
def show(forecast_id: Id, output: FormatOption = Format.table) -> None:
    """Show a kept result, or how far a running one is."""
    from rankdesk.analysis.forecast.runs import get_forecast

    with open_desk() as desk:
        _show(desk, get_forecast(desk, local_actor(), forecast_id), output)


@commands.command("list")
def list_(
    market: Annotated[str | None, typer.Option(metavar="NAME")] = None, output: FormatOption = Format.table
) -> None:
    """Show the latest forecasts and searches for a better strategy."""
    from rankdesk.analysis.forecast.runs import list_forecasts

    with open_desk() as desk:
        snapshot = desk.snapshot()
        forecasts = list_forecasts(desk, local_actor(), snapshot.market(market) if market else None)
    rows = [_summary_data(forecast, snapshot.catalog.markets[forecast.market_id]) for forecast in forecasts]
    if output is Format.json:
        print_json(rows)
    elif not rows:
        say("There are no forecasts. Run one with: rankdesk forecast run STRATEGY... --market NAME")
    else:
        lines = []
        for forecast, row in zip(forecasts, rows, strict=True):
            state = f"{forecast.progress:.0%}" if forecast.is_running else forecast.state
            started, names = (
                f"{forecast.started_at.astimezone():%Y-%m-%d %H:%M}",
                ", ".join(row["strategies"]),
            )
            kind = f"{forecast.plan.kind}, what-if" if forecast.plan.is_what_if else forecast.plan.kind
            lines.append([forecast.id, row["market"], kind, state, forecast.asked_by, started, names])
        print_table([">Id", "Market", "Kind", "State", "Asked by", "Started", "Strategies"], lines)


@commands.command()
def cancel(forecast_id: Id) -> None:
    """Stop one that is running."""
    from rankdesk.analysis.forecast.runs import cancel_forecast

    with open_desk() as desk:
        cancel_forecast(desk, local_actor(), forecast_id)
    say(f"Cancelled forecast {forecast_id}.")


@commands.command()
def save(
    forecast_id: Id,
    number: Annotated[int, typer.Argument(metavar="TRY", help="The try's number.")],
    save_as: Annotated[str, typer.Option(metavar="NAME", help="The new strategy's name.")],
) -> None:
    """Save a strategy that `find` tried as a draft."""
    from rankdesk.analysis.forecast.runs import save_as_draft

    with open_desk() as desk:
        version = save_as_draft(desk, local_actor(), forecast_id, f"Try {number}", save_as)
    say(f"Saved {version.name}. Guests get it only once it is published.")


@commands.command()
def assumptions(market: MarketName, output: FormatOption = Format.table) -> None:
    """Show what a forecast would assume today, and what of that is fitted to the log."""
    from rankdesk.analysis.forecast.assumptions import Assumptions
    from rankdesk.analysis.forecast.fitting import fit_assumptions

    with open_desk() as desk:
        fit = fit_assumptions(desk, desk.snapshot().market(market), datetime.now(UTC))
    rows = [
        {"name": name, "value": fit.values.get(name, field.default)}
        | {"source": "fitted" if name in fit.values else "usual", "meaning": field.description}
        for name, field in Assumptions.model_fields.items()
    ]
    say(fit.note)
    if output is Format.json:
        print_json(rows)
    else:
        print_table(["Name", ">Value", "Source", "Meaning"], (list(row.values()) for row in rows))


def _parse_assumptions(pairs: list[str] | None) -> dict[str, str]:
    """Parse `--assume NAME=VALUE` options, refusing an unknown name."""
    from rankdesk.analysis.forecast.assumptions import Assumptions

    given = {name.strip(): value for name, _, value in (pair.partition("=") for pair in pairs or ())}
    if unknown := sorted(given.keys() - Assumptions.model_fields.keys()):
        known = ", ".join(Assumptions.model_fields)
        raise RankdeskError(f"There is no assumption “{unknown[0]}”. There are: {known}.")
    return given


def _run(desk: Desk, market: Market, plan: "Plan", output: Format) -> None:
    """Run a forecast in this process with a progress bar, and print it."""
    from rankdesk.analysis.forecast.runs import run_forecast_in_process

    with progress_bar() as progress:
        activity = f"Simulating {plan.total_searches:,} searches"
        forecast = run_forecast_in_process(
            desk, local_actor(), market, plan, lambda share: progress(activity, share)
        )
    say(f"Kept as forecast {forecast.id}, after {forecast.seconds:.0f} s.")
    _show(desk, forecast, output)


def _summary_data(forecast: "Forecast", market: Market) -> dict[str, Any]:
    """Return what a list shows of a forecast, as data for JSON."""
    names = ("id", "state", "progress", "asked_by", "started_at", "seconds", "failure")
    return {name: getattr(forecast, name) for name in names} | {
        "market": market.name,
        "kind": forecast.plan.kind,
        "what_if": forecast.plan.is_what_if,
        "strategies": [contender.label for contender in forecast.plan.contenders],
    }


def _show(desk: Desk, forecast: "Forecast", output: Format) -> None:
    """Print a forecast's verdict and figures, or else its failure or progress."""
    from rankdesk.analysis.forecast.frontier import judge_aim
    from rankdesk.analysis.forecast.runs import changes_since_forecast
    from rankdesk.analysis.forecast.tables import describe_scope, figures_table, what_if_warning
    from rankdesk.analysis.forecast.verdicts import CAVEAT, judge_outcomes

    market, result = desk.snapshot().catalog.markets[forecast.market_id], forecast.result
    answers: list[dict[str, Any]] = []
    if result and result.tried:
        aim = judge_aim(result)
        answers = [asdict(aim) | {"pick": aim.pick.label}]
    elif result and len(result.outcomes) > 1:
        answers = [
            asdict(finding) | {"leaders": [leader.label for leader in finding.leaders]}
            for finding in judge_outcomes(result.outcomes, is_what_if=forecast.plan.is_what_if).findings
        ]
    changes = changes_since_forecast(desk, forecast)
    if output is Format.json:
        result_data = result.model_dump(mode="json") if result else {}
        extra = {"simulated": True, "currency": market.currency, "verdict": answers, "changed_since": changes}
        print_json(_summary_data(forecast, market) | extra | result_data)
    elif result is None:
        print_line(forecast.failure or f"It is {forecast.progress:.0%} done.")
    else:
        print_line(f"{market.name}: {describe_scope(forecast.plan, result)}\n")
        if warning := what_if_warning(forecast.plan, forecast.asked_by):
            print_line(f"{warning}\n")
        for answer in answers:
            print_line(f"{answer['headline']}. {answer['detail']} {answer.get('sureness', '')}".strip())
        rows = figures_table(market, result.outcomes)
        print_line("")
        print_table(
            [name if name == "Strategy" else f">{name}" for name in rows[0]],
            (list(row.values()) for row in rows),
        )
        print_line("\n".join(["", *changes, *result.notes, CAVEAT]))
