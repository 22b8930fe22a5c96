"""The form that starts a forecast, or a search for a better strategy."""

from datetime import UTC, datetime
from functools import partial
from typing import Any

import streamlit as st
from pydantic import BaseModel

from rankdesk.analysis.forecast.assumptions import Assumptions
from rankdesk.analysis.forecast.fitting import Fit, fit_assumptions
from rankdesk.analysis.forecast.frontier import yardsticks
from rankdesk.analysis.forecast.plans import Kind, Plan, plan_of
from rankdesk.analysis.forecast.runs import start_forecast
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.forms import Form, dialog
from rankdesk.console.widgets.linked import update_link
from rankdesk.console.widgets.text import plain
from rankdesk.store.catalog.versions import Version
from strategies.base.markets import Market
from strategies.base.phrases import listing

SHOWN = "forecast"
HELPED = "Also, with weekly suggestions"


@st.cache_resource(ttl=600, max_entries=50, show_spinner="Reading the log")
def _fit(market: Market) -> Fit:
    return fit_assumptions(current_desk(), market, datetime.now(UTC))


def ask(market: Market, kind: Kind, versions: list[Version], last: Plan | None) -> None:
    """The form opens on `last`, so that one thing can be changed and the rest run again.

    A search for a better strategy has yardsticks of its own, in place of `versions`.
    """
    title = "New forecast" if kind == "forecast" else "Find a better strategy"
    dialog(title, width="large", on_dismiss="rerun")(_form)(market, kind, versions, last)


def _form(form: Form, market: Market, kind: Kind, versions: list[Version], last: Plan | None) -> None:
    fit = _fit(market)
    sizes = ["tries"] * (kind == "frontier") + ["months", "searches", "runs"]
    if kind == "frontier":
        versions = yardsticks(current_desk().snapshot().library, market, datetime.now(UTC))

    def start() -> None:
        helped = [version for version in versions if version.id in form.values.get(HELPED, ())]
        options = {name: form[name] for name in (*sizes, "as_of")}
        plan = plan_of(versions, helped, kind=kind, assumed=_set_by_hand(form, fit), **options)
        start_forecast(current_desk(), current_actor(), market, plan, seen=form.seen)

    with form.batched():
        names = plain(listing([version.label for version in versions]))
        st.markdown(f"{'Of' if kind == 'forecast' else 'Against'} **{names}** in {plain(market.name)}.")
        if kind == "forecast":
            _suggestions_field(form, versions, last)
        _size_fields(form, sizes, last)
        _assumption_fields(form, fit, last.assumed if last else {})
        form.submit("Start", start, then=partial(update_link, {SHOWN: None}))


def _suggestions_field(form: Form, versions: list[Version], last: Plan | None) -> None:
    earlier = [one.version_id for one in last.contenders if one.accepts_suggestions] if last else []
    form.field(
        st.multiselect,
        HELPED,
        [version.id for version in versions if version.id in earlier],
        labels={version.id: version.label for version in versions},
        placeholder="None",
        help="As if someone accepted all the priority suggestions every week. It is several times slower.",
    )


def _size_fields(form: Form, names: list[str], last: Plan | None) -> None:
    with st.container(horizontal=True):
        for name in names:
            _number_field(form, Plan, name, getattr(last, name, Plan.model_fields[name].default))
        form.field(
            st.date_input,
            "First day",
            last.as_of if last else None,
            name="as_of",
            help="Today if empty. For an old export, give the day that it was made.",
            **_limits(Plan, "as_of"),
        )


def _assumption_fields(form: Form, fit: Fit, earlier: dict[str, float]) -> None:
    panel = st.expander("Assumptions about guests", expanded=bool(earlier))
    columns = panel.columns(3)
    for index, (name, given) in enumerate(_given(fit).items()):
        origin = f" {'Fitted to the log' if name in fit.values else 'Usually'}: {given:g}."
        step = 0.01 if Assumptions.model_fields[name].default < 0.1 else 0.05
        with columns[index % len(columns)]:
            value = float(earlier.get(name, given))
            _number_field(form, Assumptions, name, value, origin, step=step, format="%g")
    panel.caption("Changing any makes this a what-if. It is marked as one, and stays out of the summary.")
    st.caption(plain(fit.note))


def _given(fit: Fit) -> dict[str, float]:
    """Each assumption as the log has it, or else its usual value."""
    return Assumptions().model_dump() | fit.values


def _set_by_hand(form: Form, fit: Fit) -> dict[str, float]:
    return {
        name: round(form[name], 9) for name, given in _given(fit).items() if abs(form[name] - given) > 1e-9
    }


def _number_field(
    form: Form, model: type[BaseModel], name: str, value: float, more: str = "", **style: Any
) -> None:
    """A box with the field's title, meaning and range."""
    field = model.model_fields[name]
    style |= {edge: type(value)(limit) for edge, limit in _limits(model, name).items()}
    meaning = plain(field.description + more) if field.description else None
    form.field(st.number_input, field.title or name, value, name=name, help=meaning, required=True, **style)


def _limits(model: type[BaseModel], name: str) -> dict[str, Any]:
    """A field's range, as a widget's arguments."""
    return {
        argument: getattr(rule, edge)
        for rule in model.model_fields[name].metadata
        for argument, edge in (("min_value", "ge"), ("max_value", "le"))
        if hasattr(rule, edge)
    }
