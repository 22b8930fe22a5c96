"""The dialog that starts a forecast, or a search for a better strategy (the `frontier` kind)."""

from datetime import UTC, datetime
from functools import partial
from typing import Any

import streamlit as st
from pydantic import BaseModel

from rankdesk.analysis.forecast.assumptions import Assumptions
from rankdesk.analysis.forecast.fitting import Fit, fit_assumptions
from rankdesk.analysis.forecast.frontier import baseline_versions
from rankdesk.analysis.forecast.plans import Kind, Plan, build_plan
from rankdesk.analysis.forecast.runs import start_forecast
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.forms import Form, dialog
from rankdesk.console.widgets.linked import update_link
from rankdesk.console.widgets.text import plain
from rankdesk.store.catalog.versions import Version
from strategies.base.markets import Market
from strategies.base.phrases import join_with_and

FORECAST_PARAMETER = "forecast"
WITH_SUGGESTIONS = "Also, with weekly suggestions"


@st.cache_resource(ttl=600, max_entries=50, show_spinner="Reading the log")
def _cached_fit(market: Market) -> Fit:
    return fit_assumptions(current_desk(), market, datetime.now(UTC))


def forecast_dialog(market: Market, kind: Kind, versions: list[Version], last_plan: Plan | None) -> None:
    """Open the dialog, filled in from `last_plan` so that one setting can be changed and the rest rerun.

    A search for a better strategy ignores `versions` and uses baseline strategies of its own.
    """
    title = "New forecast" if kind == "forecast" else "Find a better strategy"
    dialog(title, width="large", on_dismiss="rerun")(_form)(market, kind, versions, last_plan)


def _form(form: Form, market: Market, kind: Kind, versions: list[Version], last_plan: Plan | None) -> None:
    fit = _cached_fit(market)
    sizes = (["tries"] if kind == "frontier" else []) + ["months", "searches", "runs"]
    if kind == "frontier":
        versions = baseline_versions(current_desk().snapshot().registry, market, datetime.now(UTC))

    def start() -> None:
        with_suggestions = [
            version for version in versions if version.id in form.values.get(WITH_SUGGESTIONS, ())
        ]
        options = {name: form[name] for name in (*sizes, "as_of")}
        plan = build_plan(
            versions, with_suggestions, kind=kind, assumed=_overridden_assumptions(form, fit), **options
        )
        start_forecast(current_desk(), current_actor(), market, plan, seen=form.seen)

    with form.batched():
        names = plain(join_with_and([version.label for version in versions]))
        st.markdown(f"{'Of' if kind == 'forecast' else 'Against'} **{names}** in {plain(market.name)}.")
        if kind == "forecast":
            _suggestions_field(form, versions, last_plan)
        _size_fields(form, sizes, last_plan)
        _assumption_fields(form, fit, last_plan.assumed if last_plan else {})
        form.submit("Start", start, then=partial(update_link, {FORECAST_PARAMETER: None}))


def _suggestions_field(form: Form, versions: list[Version], last_plan: Plan | None) -> None:
    earlier = (
        [contender.version_id for contender in last_plan.contenders if contender.accepts_suggestions]
        if last_plan
        else []
    )
    form.field(
        st.multiselect,
        WITH_SUGGESTIONS,
        [version.id for version in versions if version.id in earlier],
        labels={version.id: version.label for version in versions},
        placeholder="None",
        help="As if someone accepted all the priority suggestions every week. It is several times slower.",
    )


def _size_fields(form: Form, names: list[str], last_plan: Plan | None) -> None:
    with st.container(horizontal=True):
        for name in names:
            _number_field(form, Plan, name, getattr(last_plan, name, Plan.model_fields[name].default))
        form.field(
            st.date_input,
            "First day",
            last_plan.as_of if last_plan else None,
            name="as_of",
            help="Today if empty. For an old export, give the day that it was made.",
            **_limits(Plan, "as_of"),
        )


def _assumption_fields(form: Form, fit: Fit, earlier: dict[str, float]) -> None:
    panel = st.expander("Assumptions about guests", expanded=bool(earlier))
    columns = panel.columns(3)
    for index, (name, default) in enumerate(_default_assumptions(fit).items()):
        origin = f" {'Fitted to the log' if name in fit.values else 'Usually'}: {default:g}."
        step = 0.01 if Assumptions.model_fields[name].default < 0.1 else 0.05
        with columns[index % len(columns)]:
            value = float(earlier.get(name, default))
            _number_field(form, Assumptions, name, value, origin, step=step, format="%g")
    panel.caption("Changing any makes this a what-if. It is marked as one, and stays out of the summary.")
    st.caption(plain(fit.note))


def _default_assumptions(fit: Fit) -> dict[str, float]:
    """Return each assumption's value as fitted to the search log, or else its built-in default."""
    return Assumptions().model_dump() | fit.values


def _overridden_assumptions(form: Form, fit: Fit) -> dict[str, float]:
    """Return the assumptions that differ from their defaults in the form."""
    return {
        name: round(form[name], 9)
        for name, default in _default_assumptions(fit).items()
        if abs(form[name] - default) > 1e-9
    }


def _number_field(
    form: Form, model: type[BaseModel], name: str, value: float, help_suffix: str = "", **style: Any
) -> None:
    """Draw a number input with the title, description and range of a pydantic field."""
    field = model.model_fields[name]
    style |= {argument: type(value)(limit) for argument, limit in _limits(model, name).items()}
    help_text = plain(field.description + help_suffix) if field.description else None
    form.field(st.number_input, field.title or name, value, name=name, help=help_text, required=True, **style)


def _limits(model: type[BaseModel], name: str) -> dict[str, Any]:
    """Return a pydantic field's range as a widget's `min_value` and `max_value` arguments."""
    return {
        argument: getattr(constraint, bound)
        for constraint in model.model_fields[name].metadata
        for argument, bound in (("min_value", "ge"), ("max_value", "le"))
        if hasattr(constraint, bound)
    }
