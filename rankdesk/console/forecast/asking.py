"""The form that starts a forecast, or a search for a better strategy."""

from datetime import UTC, datetime
from typing import Any

import streamlit as st
from pydantic import BaseModel

from rankdesk.catalog.library import Version
from rankdesk.console.feedback import showing_errors
from rankdesk.console.linked import update_link
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.text import plain
from rankdesk.forecast.assumptions import Assumptions
from rankdesk.forecast.fitting import Fit, fit_assumptions
from rankdesk.forecast.frontier import yardsticks
from rankdesk.forecast.plans import Kind, Plan, plan_of
from rankdesk.forecast.runs import start_forecast
from rankdesk.searches import FIRST_DAY, LAST_DAY
from strategies.markets import Market
from strategies.phrases import listing

SHOWN = "forecast"


@st.cache_resource(ttl=600, max_entries=50, show_spinner="Reading the log")
def _fit(market: Market) -> Fit:
    return fit_assumptions(current_desk(), market, datetime.now(UTC))


def ask(market: Market, kind: Kind, versions: list[Version], last: Plan | None) -> None:
    """The form opens on `last`, so that one thing can be changed and the rest run again.

    A search for a better strategy has yardsticks of its own, in place of `versions`.
    """
    title = "New forecast" if kind == "forecast" else "Find a better strategy"
    st.dialog(title, width="large", on_dismiss="rerun")(_form)(market, kind, versions, last)


def _form(market: Market, kind: Kind, versions: list[Version], last: Plan | None) -> None:
    library, now = current_desk().snapshot().library, datetime.now(UTC)
    with showing_errors():
        fit = _fit(market)
        with st.form("new_forecast", border=False):
            helped: list[Version] = []
            if kind == "forecast":
                helped = _with_suggestions(market, versions, last)
            else:
                versions = yardsticks(library, market, now)
            options = _sizes(kind, last)
            options["assumed"] = _assumptions(fit, last.assumed if last else {})
            is_sent = st.form_submit_button("Start", type="primary")
        if is_sent:
            start_forecast(
                current_desk(), current_actor(), market, plan_of(versions, helped, kind=kind, **options)
            )
            update_link({SHOWN: None})
            st.rerun()


def _with_suggestions(market: Market, versions: list[Version], last: Plan | None) -> list[Version]:
    st.markdown(f"Of **{plain(listing([one.label for one in versions]))}** in {plain(market.name)}.")
    by_id = {one.id: one for one in versions}
    earlier = [one.version_id for one in last.contenders if one.accepts_suggestions] if last else []
    ids = st.multiselect(
        "Also, with weekly suggestions",
        list(by_id),
        [one for one in by_id if one in earlier],
        format_func=lambda one: by_id[one].label,
        placeholder="None",
        help="As if someone accepted all the priority suggestions every week. It is several times slower.",
    )
    return [by_id[one] for one in ids]


def _sizes(kind: Kind, last: Plan | None) -> dict[str, Any]:
    names = ["tries"] * (kind == "frontier") + ["months", "searches", "runs"]
    with st.container(horizontal=True):
        sizes = {
            name: _number(Plan, name, getattr(last, name, Plan.model_fields[name].default)) for name in names
        }
        as_of = st.date_input(
            "First day",
            last.as_of if last else None,
            FIRST_DAY,
            LAST_DAY,
            format="YYYY-MM-DD",
            help="Today if empty. For an old export, give the day that it was made.",
        )
    return sizes | {"as_of": as_of}


def _assumptions(fit: Fit, earlier: dict[str, float]) -> dict[str, float]:
    """Those that differ from what the log, or else the usual value, gives."""
    panel = st.expander("Assumptions about guests", expanded=bool(earlier))
    columns, changed = panel.columns(3), {}
    for place, (name, field) in enumerate(Assumptions.model_fields.items()):
        given = fit.values.get(name, field.default)
        origin = f" {'Fitted to the log' if name in fit.values else 'Usually'}: {given:g}."
        with columns[place % len(columns)]:
            step = 0.01 if field.default < 0.1 else 0.05
            value = _number(
                Assumptions, name, float(earlier.get(name, given)), origin, step=step, format="%g"
            )
        if abs(value - given) > 1e-9:
            changed[name] = round(value, 9)
    panel.caption("Changing any makes this a what-if. It is marked as one, and stays out of the summary.")
    st.caption(plain(fit.note))
    return changed


def _number(model: type[BaseModel], name: str, value: float, more: str = "", **style: Any) -> Any:
    """A box with the field's title, meaning and range."""
    field, kind = model.model_fields[name], type(value)
    lowest, highest = (
        kind(next(getattr(rule, edge) for rule in field.metadata if hasattr(rule, edge)))
        for edge in ("ge", "le")
    )
    meaning = plain(field.description + more) if field.description else None
    return st.number_input(field.title or name, lowest, highest, value, help=meaning, **style)
