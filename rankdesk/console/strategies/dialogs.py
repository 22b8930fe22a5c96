"""The dialogs that create, import and delete a strategy."""

import streamlit as st

from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.strategies.drafts import EDIT_PARAMETER
from rankdesk.console.strategies.listing import VERSION_PARAMETER, select_version
from rankdesk.console.strategies.text import show_differences, show_settings
from rankdesk.console.widgets.forms import Form, WriteResult, dialog
from rankdesk.console.widgets.linked import update_link
from rankdesk.console.widgets.page_paths import page_path
from rankdesk.console.widgets.text import plain
from rankdesk.core.errors import RankdeskError
from rankdesk.merchandising.publishing.files import (
    MAX_FILE_BYTES,
    ImportPlan,
    import_strategy,
    plan_import,
    read_file,
)
from rankdesk.merchandising.publishing.versions import (
    MAX_NAME_LENGTH,
    copy_strategy,
    create_strategy,
    delete_strategy,
)
from rankdesk.store.catalog.versions import Version
from strategies.base.phrases import count_noun
from strategies.signals.priority import PrioritySignal
from strategies.strategy import Strategy

BLANK = 0  # no version has this id


def open_editor(reference: str) -> None:
    """Switch to the strategy editor, on the strategy or version that `reference` names."""
    st.switch_page(page_path("strategy_editor"), query_params={EDIT_PARAMETER: reference})


@dialog("New strategy")
def new_strategy_dialog(form: Form, source: Version) -> None:
    """Create a strategy as a copy of another, by default of `source`, and open it in the editor."""
    desk = current_desk()
    versions = {version.id: version for version in (*desk.snapshot().registry.latest.values(), source)}
    labels = {version.id: f"A copy of {version.label}" for version in versions.values()}

    def create() -> WriteResult[str]:
        name, start = form["Name"], versions.get(form["Start from"])
        if start:
            created = copy_strategy(desk, current_actor(), start, name)
        else:
            created = create_strategy(desk, current_actor(), name, Strategy(signals=(PrioritySignal(),)))
        return WriteResult(created.name)

    with form.batched():
        form.field(st.text_input, "Name", max_chars=MAX_NAME_LENGTH, required=True)
        form.field(
            st.selectbox, "Start from", source.id, labels=labels | {BLANK: "Priority alone"}, required=True
        )
        form.submit("Create and edit", create, then=open_editor)


@dialog("Import a strategy", width="medium")
def import_dialog(form: Form) -> None:
    """Import an exported strategy file, after showing its settings or what it would change."""
    upload = st.file_uploader(
        "A strategy exported from Rankdesk",
        type="json",
        max_upload_size=MAX_FILE_BYTES // 1_000_000,
        key=f"strategy_file_{form.scope}",
    )
    if upload is None:
        return
    snapshot = current_desk().snapshot()
    form.field(st.text_input, "Name", max_chars=MAX_NAME_LENGTH, placeholder="The name in the file")

    def current_plan() -> ImportPlan:
        return plan_import(snapshot.registry, read_file(upload.getvalue(), form["Name"].strip() or None))

    shown = current_plan()
    if not shown.changes_settings:
        st.info(plain(f"These are the settings of {shown.outcome}. Give another name to import a copy."))
        return
    st.markdown(f"It will be saved as **{plain(shown.outcome)}**, and not published.")
    if shown.existing:
        show_differences(snapshot, shown.existing.strategy, shown.file.settings)
    else:
        show_settings(snapshot, shown.file.settings)

    def save() -> WriteResult[Version]:
        plan = current_plan()  # the name can arrive with the click
        if plan.existing not in (None, shown.existing):
            raise RankdeskError(f"Nothing was imported yet. Check that you mean {plan.outcome}.")
        version = import_strategy(current_desk(), current_actor(), plan)
        return WriteResult(version, f"Imported {version.label}.")

    form.submit("Import strategy", save, then=select_version)


@dialog("Delete this strategy?")
def delete_dialog(form: Form, versions: list[Version]) -> None:
    """Confirm and delete a strategy. `versions` are all its versions, oldest first."""
    newest = versions[-1]
    st.markdown(
        f"**{plain(newest.name)}** and its {count_noun(len(versions), 'version')} will be gone, "
        "and nothing can be rolled back to it. To keep a copy, export it first."
    )
    form.submit(
        "Delete strategy",
        lambda: delete_strategy(current_desk(), current_actor(), newest.name, seen=newest),
        then=lambda: update_link({VERSION_PARAMETER: None}),
        icon=":material/delete:",
        type="secondary",
    )
