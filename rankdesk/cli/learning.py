"""`rankdesk train` and `rankdesk evaluate`: learning to rank, and offline evaluation on logged searches."""

import shlex
from typing import TYPE_CHECKING, Annotated

import typer

from rankdesk.cli.progress import progress_bar
from rankdesk.cli.shared import Format, FormatOption, print_json, print_line, print_table, say
from rankdesk.core.actors import local_actor
from rankdesk.store.startup import open_desk

if TYPE_CHECKING:
    from rankdesk.analysis.learning.reports import Plan, Report

MarketName = Annotated[str, typer.Option("--market", metavar="NAME")]
Propensity = Annotated[
    bool, typer.Option("--propensity", help="Weigh bookings by the attention that shuffled searches show.")
]


def train(
    market: MarketName,
    save_as: Annotated[
        str, typer.Option(metavar="NAME", help="A new strategy, or a learned one to add a version to.")
    ],
    base: Annotated[
        str | None, typer.Option(metavar="STRATEGY", help="Put the model in a copy of this, such as onion.")
    ] = None,
    propensity: Propensity = False,
    without: Annotated[
        list[str] | None, typer.Option(metavar="FEATURE", help="Leave this out. Repeat for more.")
    ] = None,
    output: FormatOption = Format.table,
) -> None:
    """Learn a ranking from a market's bookings, and save it as a draft."""
    from rankdesk.analysis.learning.reports import Plan

    plan = Plan(save_as=save_as, strategy=base, propensity=propensity, without=tuple(without or ()))
    _run("Training", market, plan, output)


def evaluate(
    name: Annotated[str, typer.Argument(metavar="STRATEGY", help="NAME or NAME@VERSION.")],
    market: MarketName,
    propensity: Propensity = False,
    output: FormatOption = Format.table,
) -> None:
    """Replay logged searches under any strategy, beside the live one."""
    from rankdesk.analysis.learning.reports import Plan

    _run("Replaying searches", market, Plan(strategy=name, propensity=propensity), output)


def _run(activity: str, market: str, plan: "Plan", output: Format) -> None:
    """Train or evaluate in this process with a progress bar, and print the report."""
    from rankdesk.analysis.learning import text
    from rankdesk.analysis.learning.runs import run_in_process

    with open_desk() as desk, progress_bar() as progress:
        chosen_market = desk.snapshot().market(market)
        report = run_in_process(
            desk, local_actor(), chosen_market, plan, lambda share: progress(activity, share)
        )
    if output is Format.json:
        verdict = {"headline": text.headline(report), "warnings": text.warnings(report)}
        print_json(report.model_dump(mode="json") | verdict | {"notes": text.notes(report)})
    else:
        _print_report(report)
    evaluated, live = report.strategy.reference or "", report.live.reference or ""
    if report.training:
        say(f"Saved as the draft {report.strategy.label}. Nothing was published.")
    if evaluated != live:
        arguments = [
            text.experiment_name(report.strategy.label, report.market),
            live,
            evaluated,
            "--market",
            report.market,
        ]
        say(f"To try it on guests: rankdesk experiment create {shlex.join(arguments)} --start")


def _print_report(report: "Report") -> None:
    from rankdesk.analysis.learning import text

    simulated = " (Simulated.)" if report.is_simulated else ""
    print_line(f"{text.headline(report)}.{simulated} {text.describe_evidence(report)}\n")
    print_table(
        ["Order", ">Allowing for position", ">Plain"],
        (
            [label, f"{score.corrected_ndcg:.3f}", f"{score.ndcg:.3f}"]
            for label, score in text.scores_by_label(report).items()
        ),
    )
    print_line(f"\n{text.SCALE_NOTE} {text.POSITION_BIAS_NOTE}\n")
    if report.feature_importance:
        rows = (
            [
                importance.label,
                f"{importance.share:.0%}",
                text.DIRECTION_LABELS[importance.favours],
                importance.feature,
            ]
            for importance in report.feature_importance
        )
        print_table(["The model leans on", ">Share", "Which way", "Feature"], rows)
        print_line("")
    for line in (*(f"Warning: {warning}" for warning in text.warnings(report)), *text.notes(report)):
        print_line(line)
