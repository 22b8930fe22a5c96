"""A comparison as one HTML file to send on. It knows no Streamlit, so the command writes it too."""

from rankdesk.analysis.comparison.actuals import Actuals
from rankdesk.analysis.comparison.answers import answers_of
from rankdesk.analysis.comparison.comparing import Comparison
from rankdesk.analysis.comparison.summary import notes_on, scope, summary_of
from rankdesk.console.comparison.charts import actuals_charts, spread_charts
from rankdesk.console.comparison.parts import render
from rankdesk.console.widgets.report_frame import picture

MOST_MOVERS = 5


def report_of(comparison: Comparison, actuals: Actuals | None) -> str:
    answers = answers_of(comparison)
    over_time = actuals_charts(actuals, comparison.market) if actuals else []
    return render(
        "report",
        comparison,
        scope=scope(comparison),
        answers=answers,
        summary=summary_of(comparison, answers),
        spread=[(one, picture(one.specification, one.rows, 320, 200)) for one in spread_charts(comparison)],
        actuals=actuals,
        over_time=[(one, picture(one.specification, one.rows, 660, 110)) for one in over_time],
        most=MOST_MOVERS,
        notes=notes_on(comparison),
    )
