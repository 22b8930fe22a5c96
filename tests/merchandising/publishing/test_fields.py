"""Forms come from the settings models alone."""

import pytest
from streamlit.testing.v1 import AppTest

from rankdesk.merchandising.publishing.settings import settings_of
from strategies.signals import SIGNAL_TYPES


def form(model, unit):
    import streamlit as st

    from rankdesk.console.strategies.fields import SettingInputs
    from rankdesk.merchandising.publishing.settings import settings_of

    values = st.session_state.setdefault("values", model().model_dump(mode="json"))
    SettingInputs({}, unit, ["price"]).grid(settings_of(model), values, ("signals", 0))


def opened(model, unit="mi"):
    app = AppTest.from_function(form, args=(model, unit), default_timeout=60).run()
    assert not app.exception
    return app


@pytest.mark.parametrize("model", SIGNAL_TYPES)
def test_every_setting_of_every_signal_has_an_input(model):
    app = opened(model, "km")
    widgets = ("number_input", "text_input", "selectbox", "toggle", "checkbox")
    labels = [one.label for kind in widgets for one in app.get(kind)]
    titles = [field.title for name, field in model.model_fields.items() if name != "kind"]
    assert sorted(label.partition(" (")[0] for label in labels) == sorted(titles)
    assert model.model_validate(app.run().session_state["values"]) == model()


def test_kilometres_are_typed_and_miles_are_stored():
    app = opened(next(model for model in SIGNAL_TYPES if "miles" in model.units.values()), "km")
    box = next(one for one in app.number_input if one.label == "Fades over (km)")
    assert box.value == 8.047
    assert app.run().session_state["values"]["scale"] == 5
    app.number_input(key=box.key).set_value(16.09344).run()
    assert app.session_state["values"]["scale"] == pytest.approx(10)


def test_an_optional_group_opens_its_own_inputs():
    model = next(model for model in SIGNAL_TYPES if any(one.model for one in settings_of(model)))
    app = opened(model).toggle[0].set_value(True).run()
    next(one for one in app.number_input if one.label == "Threshold").set_value(12).run()
    assert model.model_validate(app.session_state["values"]).when.value == 12
    assert app.toggle[0].set_value(False).run().session_state["values"]["when"] is None
