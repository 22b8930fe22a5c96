"""`rankdesk compare`: compares strategies over a market's typical searches."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rankdesk.cli.shared import Format, FormatOption, print_json, print_line, print_table, say
from rankdesk.core.actors import local_actor
from rankdesk.core.errors import RankdeskError
from rankdesk.search.searches import parse_search
from rankdesk.store.startup import open_desk

if TYPE_CHECKING:
    from rankdesk.analysis.comparison.comparing import Comparison


def compare(
    names: Annotated[
        list[str], typer.Argument(metavar="STRATEGY...", help="Two to four: NAME or NAME@VERSION.")
    ],
    market: Annotated[str, typer.Option(metavar="NAME")],
    searches: Annotated[int, typer.Option(min=1, max=20_000, help="How many typical searches.")] = 1_000,
    as_of: Annotated[
        str | None, typer.Option(metavar="YYYY-MM-DD", help="Rank as if today were this day.")
    ] = None,
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE", dir_okay=False, help="Also write a report, as one HTML file."),
    ] = None,
    output: FormatOption = Format.table,
) -> None:
    """Compare strategies over a market's typical searches."""
    from rankdesk.analysis.comparison import comparing
    from rankdesk.analysis.comparison.actuals import actuals_of
    from rankdesk.analysis.comparison.data import comparison_data

    day = parse_search(market=market, as_of=as_of).as_of
    with open_desk() as desk:
        comparison = comparing.compare(desk, local_actor(), market, names, as_of=day, searches=searches)
        actuals = actuals_of(desk, local_actor(), comparison) if report or output is Format.json else None
    if report:
        from rankdesk.console.comparison.report import render_report

        try:
            report.write_text(render_report(comparison, actuals), "utf-8")
        except OSError as error:
            raise RankdeskError(f"The report could not be written to {report}: {error.strerror}.") from None
        say(f"Wrote the report to {report}.")
    if output is Format.json:
        print_json(comparison_data(comparison, actuals))
    else:
        print_comparison(comparison)


def print_comparison(comparison: "Comparison") -> None:
    import shlex

    from rankdesk.analysis.comparison.answers import NO_FORECAST, answers_of
    from rankdesk.analysis.comparison.summary import comparison_notes, describe_scope, summary_of
    from rankdesk.analysis.comparison.tables import BASELINE_TITLE, figure_rows
    from rankdesk.analysis.forecast.verdicts import format_percent

    answers, labels = answers_of(comparison), comparison.labels
    summary = summary_of(comparison, answers)
    print_line(f"{comparison.market.name}: {describe_scope(comparison)}.\n")
    print_line("\n".join([summary.headline, *summary.sentences, ""]))
    for answer in answers:
        question = f"{answer.question} (Simulated.)" if answer.is_simulated else answer.question
        parts = [question, f"{answer.headline}.", answer.detail, answer.sureness, answer.doubt]
        print_line(" ".join(filter(None, parts)))
    rows = [[line.measure.title, *line.cells, line.even] for line in figure_rows(comparison)]
    rows += [
        [f"In common with {label}", *map(format_percent, overlaps), ""]
        for label, overlaps in zip(labels, comparison.overlaps, strict=True)
    ]
    print_line("")
    print_table(["", *(f">{label}" for label in (*labels, BASELINE_TITLE))], rows)
    print_line("\n".join(["", *comparison_notes(comparison)]))
    if answers.earning.headline == NO_FORECAST:
        arguments = [
            *(version.reference for version in comparison.versions),
            "--market",
            comparison.market.name,
        ]
        say(f"To see which earns more: rankdesk forecast run {shlex.join(arguments)}")
