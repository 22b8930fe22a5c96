"""Builds a comparison's report as one HTML file. It needs no Streamlit, so the command line uses it too."""

from rankdesk.analysis.comparison.actuals import Actuals
from rankdesk.analysis.comparison.answers import answers_of
from rankdesk.analysis.comparison.comparing import Comparison
from rankdesk.analysis.comparison.summary import comparison_notes, describe_scope, summary_of
from rankdesk.console.comparison.charts import actuals_charts, spread_charts
from rankdesk.console.comparison.rendering import render_comparison
from rankdesk.console.widgets.report_frame import chart_data_url

MAX_REPORT_MOVERS = 5


def render_report(comparison: Comparison, actuals: Actuals | None) -> str:
    """Return the report as self-contained HTML. `actuals` is None if no booking has been reported."""
    answers = answers_of(comparison)
    over_time = actuals_charts(actuals, comparison.market) if actuals else []
    return render_comparison(
        "report",
        comparison,
        scope=describe_scope(comparison),
        answers=answers,
        summary=summary_of(comparison, answers),
        spread=[
            (chart, chart_data_url(chart.specification, chart.rows, 320, 200))
            for chart in spread_charts(comparison)
        ],
        actuals=actuals,
        over_time=[(chart, chart_data_url(chart.specification, chart.rows, 660, 110)) for chart in over_time],
        max_movers=MAX_REPORT_MOVERS,
        notes=comparison_notes(comparison),
    )
