"""Opening, keeping and saving the drafts of one person. They last until the browser tab is reloaded."""

import streamlit as st

from rankdesk.catalog.library import Version
from rankdesk.catalog.snapshot import Snapshot
from rankdesk.console.feedback import confirm, showing_errors
from rankdesk.console.linked import linked, update_link
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.strategies.publish import publish_dialog
from rankdesk.console.strategies.words import show_differences
from rankdesk.console.text import plain
from rankdesk.console.unsaved import STRATEGY_DRAFTS
from rankdesk.publishing.drafts import Draft
from rankdesk.publishing.versions import LONGEST_DESCRIPTION, LONGEST_NAME, create_strategy, save_version
from rankdesk.reasons import LONGEST_REASON
from rankdesk.searches import Query

PARAMETER = "edit"


def _drafts() -> dict[str, Draft]:
    """By the name, or name and version, that each was opened with."""
    drafts: dict[str, Draft] = st.session_state.setdefault(STRATEGY_DRAFTS, {})
    return drafts


def _reference() -> str:
    reference: str = st.session_state["editing"]
    return reference


def open_draft(snapshot: Snapshot, fallback: str) -> Draft:
    """The draft that the address names, else the last one opened. Unedited, it follows new versions."""
    drafts, library = _drafts(), snapshot.library
    last = st.session_state.get("editing", "")
    is_there = last in drafts and (drafts[last].is_edited or drafts[last].start in library.versions)
    reference = st.query_params.get(PARAMETER) or (last if is_there else fallback)
    if draft := drafts.get(reference):
        draft.check()
    if not (draft and draft.is_edited):
        start = library.find(reference)
        newest = library.find(start.name)
        if not draft or (draft.start, draft.newest) != (start, newest):
            draft = drafts[reference] = Draft(start, newest)
    st.session_state["editing"] = reference
    update_link({PARAMETER: reference})
    return draft


def draft_bar(draft: Draft, query: Query) -> None:
    snapshot, start, reference = query.snapshot, draft.start, _reference()
    library = snapshot.library
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.title("Editor", anchor=False, width="content")
        st.space("xsmall")
        unsaved = [name for name, one in _drafts().items() if one.is_edited]
        names = list(dict.fromkeys([*library.latest, *unsaved, reference]))
        st.selectbox(
            "Strategy", names, label_visibility="collapsed", width=290, **linked(PARAMETER, reference)
        )
        if draft.is_edited:
            st.badge("Unsaved changes", color="orange")
        else:
            st.badge("Built in" if start.is_built_in else f"Version {start.number}", color="gray")
        st.caption(plain(f"Guests in {query.search.market.name} get {query.live.label}."), width="content")
        st.space("stretch")
        st.button("Discard changes", type="tertiary", disabled=not draft.is_edited, on_click=_discard)
        if st.button(
            "Save as new", type="primary" if start.is_built_in else "secondary", disabled=bool(draft.problems)
        ):
            _save_as_new(draft)
        if not start.is_built_in and st.button("Save", type="primary", disabled=bool(draft.problems)):
            _save(draft)
        hint = "Save first: only a saved version can be published." if draft.is_edited else None
        if st.button("Publish", icon=":material/publish:", disabled=draft.is_edited, help=hint):
            publish_dialog(start, query.search.market)


def _discard() -> None:
    _drafts().pop(_reference(), None)


def _finish(saved: Version, *, is_new: bool) -> None:
    _discard()
    update_link({PARAMETER: saved.name})
    confirm(
        f"Saved {saved.label}. Guests see no change until you publish it."
        if is_new
        else f"The settings are still those of {saved.label}."
    )
    st.rerun()


@st.dialog("Save a new version", width="medium")
def _save(draft: Draft) -> None:
    snapshot = current_desk().snapshot()
    newest = draft.newest
    theirs = next(reversed(snapshot.library.versions_of(newest)), newest)
    is_overtaken = theirs.id != newest.id
    if is_overtaken:
        with st.container(border=True):
            st.warning(plain(f"{theirs.author} saved version {theirs.number} while you were editing:"))
            show_differences(snapshot, newest.strategy, theirs.strategy)
            if st.checkbox(
                "Save mine without their changes. Their version stays in the history.",
                key=f"overrule_{theirs.id}",
            ):
                newest = theirs
    st.markdown(f"**Your changes from version {newest.number}**")
    show_differences(snapshot, newest.strategy, draft.strategy)
    with st.form("save_version", border=False):
        note = st.text_input("Why (optional)", max_chars=LONGEST_REASON)
        description = st.text_input("Description", theirs.description, max_chars=LONGEST_DESCRIPTION)
        is_sent = st.form_submit_button("Save version", type="primary", disabled=newest.id != theirs.id)
    if is_sent:
        with showing_errors():
            saved = save_version(
                current_desk(),
                current_actor(),
                newest,
                draft.strategy,
                description=description,
                note=note or None,
            )
            _finish(saved, is_new=saved.id != newest.id)


@st.dialog("Save as a new strategy", width="medium")
def _save_as_new(draft: Draft) -> None:
    st.markdown(f"**Changes from {plain(draft.start.label)}**")
    show_differences(current_desk().snapshot(), draft.start.strategy, draft.strategy)
    with st.form("save_as_new", border=False):
        name = st.text_input("Name", max_chars=LONGEST_NAME)
        description = st.text_input("Description (optional)", max_chars=LONGEST_DESCRIPTION)
        is_sent = st.form_submit_button("Save strategy", type="primary")
    if is_sent:
        with showing_errors():
            note = f"Started from {draft.start.label}"
            saved = create_strategy(
                current_desk(), current_actor(), name, draft.strategy, description=description, note=note
            )
            _finish(saved, is_new=True)
