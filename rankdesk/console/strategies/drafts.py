"""Opens, holds and saves the strategy editor's drafts. They last until the browser tab is reloaded."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st

from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.strategies.fields import EDITOR_SCOPE
from rankdesk.console.strategies.publish import publish_dialog
from rankdesk.console.strategies.text import show_differences
from rankdesk.console.streamlit_internals import save_key
from rankdesk.console.widgets.feedback import toast_error
from rankdesk.console.widgets.forms import Form, WriteResult, dialog
from rankdesk.console.widgets.linked import linked, update_link
from rankdesk.console.widgets.text import plain
from rankdesk.console.widgets.unsaved import STRATEGY_DRAFTS
from rankdesk.core.errors import RankdeskError
from rankdesk.core.reasons import MAX_REASON_LENGTH
from rankdesk.merchandising.publishing.drafts import Draft
from rankdesk.merchandising.publishing.versions import (
    MAX_DESCRIPTION_LENGTH,
    MAX_NAME_LENGTH,
    create_strategy,
    save_version,
)
from rankdesk.search.searches import Query
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.catalog.strategy_registry import StrategyRegistry
from rankdesk.store.catalog.versions import Version

EDIT_PARAMETER = "edit"


def _drafts() -> dict[str, Draft]:
    """Return this tab's drafts, by the reference (name, or name and version) that each was opened with."""
    drafts: dict[str, Draft] = st.session_state.setdefault(STRATEGY_DRAFTS, {})
    return drafts


def _open_reference() -> str:
    reference: str = st.session_state["editing"]
    return reference


def open_draft(snapshot: Snapshot, fallback: str) -> Draft:
    """Return the draft that the URL names, else the last one opened, else that of `fallback`.

    A draft without edits moves on to newly saved versions.
    """
    drafts, registry = _drafts(), snapshot.registry
    last = st.session_state.get("editing", "")
    can_reopen_last = last in drafts and (drafts[last].is_edited or drafts[last].start in registry.versions)
    reference = st.query_params.get(EDIT_PARAMETER) or (last if can_reopen_last else fallback)
    try:
        draft = _draft_of(registry, reference)
    except RankdeskError as error:  # as when a colleague has deleted it
        toast_error(error)
        reference, draft = fallback, _draft_of(registry, fallback)
    st.session_state["editing"] = reference
    update_link({EDIT_PARAMETER: reference})
    return draft


def _draft_of(registry: StrategyRegistry, reference: str) -> Draft:
    if draft := _drafts().get(reference):
        draft.check()
    if not (draft and draft.is_edited):
        start = registry.find(reference)
        newest = registry.find(start.name)
        if not draft or (draft.start, draft.newest) != (start, newest):
            draft = _drafts()[reference] = Draft(start, newest)
    return draft


def draft_bar(draft: Draft, query: Query) -> None:
    """Draw the editor's title bar: the choice of strategy, its state, and Discard, Save and Publish."""
    snapshot, start, reference = query.snapshot, draft.start, _open_reference()
    registry = snapshot.registry
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.title("Editor", anchor=False, width="content")
        st.space("xsmall")
        unsaved = [name for name, other in _drafts().items() if other.is_edited]
        names = list(dict.fromkeys([*registry.latest, *unsaved, reference]))
        st.selectbox(
            "Strategy",
            label_visibility="collapsed",
            width=290,
            **linked(EDIT_PARAMETER, reference, labels=names),
        )
        if draft.is_edited:
            st.badge("Unsaved changes", color="orange")
        else:
            st.badge("Built in" if start.is_built_in else f"Version {start.number}", color="gray")
        st.caption(plain(f"Live in {query.search.market.name}: {query.live.label}"), width="content")
        st.space("stretch")
        st.button("Discard changes", type="tertiary", disabled=not draft.is_edited, on_click=_discard)
        is_valid = not draft.problems
        style = "primary" if start.is_built_in else "secondary"
        if _button("Save as new", is_valid, type=style):
            _save_as_new_dialog(draft)
        if not start.is_built_in and _button("Save", is_valid, type="primary"):
            _save_dialog(draft, next(reversed(registry.versions_of(start)), start).description)
        hint = "Save first: only a saved version can be published." if draft.is_edited else None
        if _button("Publish", not draft.is_edited, icon=":material/publish:", help=hint):
            publish_dialog(start, query.search.market)


def _button(label: str, is_enabled: bool, **style: Any) -> bool:
    """Draw a button whose click counts only if it is still enabled, as an edit can arrive with the click."""
    return (
        st.button(label, key=save_key(EDITOR_SCOPE, label), disabled=not is_enabled, **style) and is_enabled
    )


def _discard() -> None:
    _drafts().pop(_open_reference(), None)


def _offer_save(form: Form, label: str, save: Callable[[], Version], before: Version, **style: Any) -> None:
    """Draw the button that saves the open draft, and then opens what was saved."""
    reference = _open_reference()

    def write() -> WriteResult[Version]:
        version = save()
        if version.id == before.id:
            return WriteResult(version, f"The settings are still those of {before.label}.")
        return WriteResult(version, f"Saved {version.label}. Guests see no change until you publish it.")

    def reopen(version: Version) -> None:
        _drafts().pop(reference, None)
        update_link({EDIT_PARAMETER: version.name})

    form.submit(label, write, then=reopen, **style)


@dialog("Save a new version", width="medium")
def _save_dialog(form: Form, draft: Draft, description: str) -> None:
    """Save the draft as a new version, first showing any version that someone else saved meanwhile.

    `description` is the strategy's description when the dialog was opened.
    """
    snapshot = current_desk().snapshot()
    newest = draft.newest
    theirs = next(reversed(snapshot.registry.versions_of(newest)), newest)
    if theirs.id != newest.id:
        with st.container(border=True):
            st.warning(plain(f"{theirs.author} saved version {theirs.number} while you were editing:"))
            show_differences(snapshot, newest.strategy, theirs.strategy)
            label = "Save mine without their changes. Their version stays in the history."
            name = f"over {theirs.id}"
            form.field(st.checkbox, label, False, name=name)
            if form[name]:
                newest = theirs
    st.markdown(f"**Your changes from version {newest.number}**")
    show_differences(snapshot, newest.strategy, draft.strategy)

    def save() -> Version:
        return save_version(
            current_desk(),
            current_actor(),
            replace(newest, description=description),
            draft.strategy,
            description=form["Description"],
            note=form["note"] or None,
        )

    with form.batched():
        form.field(st.text_input, "Why (optional)", name="note", max_chars=MAX_REASON_LENGTH)
        form.field(st.text_input, "Description", description, max_chars=MAX_DESCRIPTION_LENGTH)
        _offer_save(form, "Save version", save, newest, disabled=newest.id != theirs.id)


@dialog("Save as a new strategy", width="medium")
def _save_as_new_dialog(form: Form, draft: Draft) -> None:
    st.markdown(f"**Changes from {plain(draft.start.label)}**")
    show_differences(current_desk().snapshot(), draft.start.strategy, draft.strategy)

    def save() -> Version:
        return create_strategy(
            current_desk(),
            current_actor(),
            form["Name"],
            draft.strategy,
            description=form["description"],
            note=f"Started from {draft.start.label}",
        )

    with form.batched():
        form.field(st.text_input, "Name", max_chars=MAX_NAME_LENGTH, required=True)
        form.field(
            st.text_input, "Description (optional)", name="description", max_chars=MAX_DESCRIPTION_LENGTH
        )
        _offer_save(form, "Save strategy", save, draft.start)
