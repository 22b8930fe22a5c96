"""Creating, importing and deleting a strategy."""

import streamlit as st

from rankdesk.catalog.library import Version
from rankdesk.console.feedback import confirm, showing_errors
from rankdesk.console.linked import update_link
from rankdesk.console.navigation import page_path
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.strategies.drafts import PARAMETER
from rankdesk.console.strategies.words import show_differences, show_settings
from rankdesk.console.text import plain
from rankdesk.publishing.files import import_strategy, plan_import, read_file
from rankdesk.publishing.versions import LONGEST_NAME, copy_strategy, create_strategy, delete_strategy
from strategies.phrases import count
from strategies.signals.priority import PrioritySignal
from strategies.strategy import Strategy

SHOWN = "show"


def open_editor(reference: str) -> None:
    st.switch_page(page_path("strategy_editor"), query_params={PARAMETER: reference})


@st.dialog("New strategy")
def new_dialog(source: Version) -> None:
    desk = current_desk()
    starts = {name: f"A copy of {name}" for name in desk.snapshot().library.latest} | {"": "Priority alone"}
    with st.form("new_strategy", border=False):
        name = st.text_input("Name", max_chars=LONGEST_NAME)
        first = list(starts).index(source.name) if source.name in starts else 0
        start = st.selectbox("Start from", list(starts), first, format_func=starts.__getitem__)
        is_sent = st.form_submit_button("Create and edit", type="primary")
    if is_sent:
        with showing_errors():
            if start:
                created = copy_strategy(desk, current_actor(), start, name)
            else:
                created = create_strategy(desk, current_actor(), name, Strategy(signals=(PrioritySignal(),)))
            open_editor(created.name)


@st.dialog("Import a strategy", width="medium")
def import_dialog() -> None:
    upload = st.file_uploader("A strategy exported from Rankdesk", type="json", max_upload_size=1)
    if upload is None:
        return
    snapshot = current_desk().snapshot()
    name = st.text_input("Name", max_chars=LONGEST_NAME, placeholder="The name in the file")
    with showing_errors():
        plan = plan_import(snapshot.library, read_file(upload.getvalue(), name.strip() or None))
        if not plan.changes_settings:
            st.info(plain(f"These are the settings of {plan.outcome}. Give another name to import a copy."))
            return
        st.markdown(f"It will be saved as **{plain(plan.outcome)}**, and not published.")
        if plan.present:
            show_differences(snapshot, plan.present.strategy, plan.file.settings)
        else:
            show_settings(snapshot, plan.file.settings)
        if st.button("Import strategy", type="primary"):
            saved = import_strategy(current_desk(), current_actor(), plan)
            update_link({SHOWN: saved.name})
            confirm(f"Imported {saved.label}.")
            st.rerun()


@st.dialog("Delete this strategy?")
def delete_dialog(newest: Version) -> None:
    st.markdown(
        f"**{plain(newest.name)}** and its {count(newest.number, 'version')} will be gone, "
        "and nothing can be rolled back to it. To keep a copy, export it first."
    )
    if st.button("Delete strategy", icon=":material/delete:"):
        with showing_errors():
            confirm(delete_strategy(current_desk(), current_actor(), newest.name))
            update_link({SHOWN: None})
            st.rerun()
