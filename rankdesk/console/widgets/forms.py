"""Forms, dialogs and buttons that write: each saves what the person saw, once.

A write runs in the button's callback, so it acts on the values that the page was drawn with. Its outcome is
noted on plain objects, because Streamlit may stop a run at any use of `st.session_state`.
"""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial, wraps
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, overload
from uuid import uuid4

import streamlit as st

from rankdesk.console.session import current_desk
from rankdesk.console.streamlit_internals import (
    digest,
    field_key,
    fresh_dialog_title,
    is_in_browser,
    save_key,
)
from rankdesk.console.widgets.bound import Labels, bound, forget_widgets, tracking_widgets
from rankdesk.console.widgets.feedback import Message, pending_messages, show_error, show_messages
from rankdesk.core.errors import ConflictError, RankdeskError, for_page

P = ParamSpec("P")
T = TypeVar("T")

FORMS_KEY = "forms"
# Streamlit refills an emptied box with its default, so boxes are given none.
WIDGET_DEFAULTS: dict[str, dict[str, Any]] = {
    "number_input": {"value": None},
    "date_input": {"value": None, "format": "YYYY-MM-DD"},
    "time_input": {"value": None},
}


@dataclass(frozen=True)
class WriteResult(Generic[T]):
    """The return value of a write whose `then` needs its result, with the confirmation to show, if any."""

    result: T
    confirmation: str | None = None


# A function that stores something, or raises a `RankdeskError`. It returns its confirmation, if any, or a
# `WriteResult`.
Write = Callable[[], WriteResult[Any] | str | None]
# A callback that runs after a save. It takes the result in a `WriteResult`, and otherwise no argument.
Then = Callable[..., object]


@dataclass
class _Field:
    """One field of a form: the value that it opened on, its current value and its widget's key."""

    label: str
    stored: Any  # what it showed before it was edited
    value: Any
    key: str = ""
    is_required: bool = False

    @property
    def is_edited(self) -> bool:
        return bool(self.value != self.stored)

    @property
    def is_missing(self) -> bool:
        value = self.value.strip() if isinstance(self.value, str) else self.value
        return self.is_required and value in (None, "", [])


@dataclass
class _FormState:
    """A form's state from when it shows the stored values until it is saved or reset."""

    id: str = field(default_factory=lambda: uuid4().hex)
    fields: dict[str, _Field] = field(default_factory=dict)
    drawn: list[str] = field(default_factory=list)  # the names of the fields in the latest run
    refusal: RankdeskError | None = None
    retry: Callable[[], None] | None = None  # draws the override button after a conflict
    waiting: tuple[str, Callable[[], None]] | None = None  # a pending slow write, with its button's name
    is_saved: bool = False
    confirmation: Message | None = None
    then: Callable[[], object] | None = None  # of the button that saved, with its result


class Form:
    """Fields that open on stored values, and the buttons that save them. See `page_form` and `dialog`.

    `seen` is the revision or record that the person was looking at when they began to edit. Pass it to the
    service that writes, which checks it for conflicts (optimistic concurrency).
    """

    def __init__(self, seen: Any = None) -> None:
        self.seen = self._latest_seen = seen
        self.is_closed = False
        self.is_drawn_in_run = True
        self.outlasts_page = False
        self._state = _FormState()
        self._lock = threading.Lock()
        self._is_batched = False

    def __getitem__(self, name: str) -> Any:
        return self._state.fields[name].value

    @property
    def values(self) -> dict[str, Any]:
        """The values of the fields that were last drawn, by name."""
        return {name: self[name] for name in self._state.drawn}

    @property
    def edits(self) -> dict[str, Any]:
        """The values that differ from those the form opened on, by name."""
        return {name: entry.value for name, entry in self._state.fields.items() if entry.is_edited}

    @property
    def is_refused(self) -> bool:
        return self._state.refusal is not None

    @property
    def scope(self) -> str:
        """The form's scope for `field_key`, by which a widget outside the form can block its saves."""
        return self._state.id

    def field(
        self,
        widget: Callable[..., Any],
        label: str,
        stored: Any = None,
        *,
        name: str | None = None,
        labels: Labels | None = None,
        **style: Any,
    ) -> None:
        """Draw a widget, such as `st.number_input`, that shows `stored` until it is edited.

        Its value is `form[name]`, and its name is its label unless one is given. A write must look the value
        up when it runs, since the last entry can arrive with the click. A choice takes `labels` as options.
        """
        name, state, kind = name or label, self._state, widget.__name__
        if stored is None and kind in ("text_input", "text_area"):
            stored = ""
        if kind == "multiselect":
            stored = list(stored or ())
        entry = state.fields.get(name)
        if entry is None or (not entry.is_edited and entry.stored != stored):
            entry = state.fields[name] = _Field(label, stored, stored)
        if labels is not None:
            labels = labels if isinstance(labels, Mapping) else list(labels)
            if not style.get("accept_new_options"):
                entry.value = _drop_removed_options(entry.value, labels)
        # A new stored value makes a new widget: the old one might still report the old value, as an edit.
        key = field_key(state.id, f"{name} {digest(entry.stored)}")
        if kind == "number_input" and _takes_whole_numbers(stored, style):
            key += "-whole"
        defaults = {"index": None} if kind in ("selectbox", "radio") and None in (stored, entry.value) else {}
        arguments = bound(key, entry.value, None, labels)
        entry.key, entry.is_required = arguments["key"], bool(style.get("required"))
        if name not in state.drawn:
            state.drawn.append(name)
        if kind == "radio" or (kind in (*WIDGET_DEFAULTS, "selectbox") and stored is not None):
            style.pop("required", None)  # its label would say so, of a box that is filled in already
        widget(label, **WIDGET_DEFAULTS.get(kind, defaults) | style | arguments)

    def is_filled(self, *, but: str = "") -> bool:
        """Return whether every required field drawn so far has a value, apart from the one named `but`."""
        return not any(self._state.fields[name].is_missing for name in self._state.drawn if name != but)

    def set(self, name: str, value: Any) -> None:
        """Fill in a field from a callback, as if the person had."""
        self.read_fields()
        entry = self._state.fields.setdefault(name, _Field(name, None, None))
        entry.value, entry.key = value, ""

    def reset(self) -> None:
        """Drop the edits, so that the form opens afresh on the stored values."""
        self._state = _FormState()

    def close(self) -> None:
        """Close the dialog without saving. Use it as the callback of a Cancel button."""
        self.is_closed = True

    @contextmanager
    def batched(self, **style: Any) -> Iterator[None]:
        """Open a block (an `st.form`) whose fields reach the server only on saving, and where Enter saves."""
        self._is_batched = True
        try:
            with st.form(self.scope, **{"border": False} | style):
                yield
        finally:
            self._is_batched = False

    @overload
    def submit(
        self, label: str, write: Callable[[], WriteResult[T]], *, then: Callable[[T], object], **style: Any
    ) -> None: ...

    @overload
    def submit(
        self,
        label: str,
        write: Callable[[], str | None],
        *,
        then: Callable[[], object] | None = None,
        **style: Any,
    ) -> None: ...

    def submit(
        self,
        label: str,
        write: Write,
        *,
        name: str | None = None,
        then: Then | None = None,
        waiting: str | None = None,
        override: str | None = None,
        **style: Any,
    ) -> None:
        """Draw a button that calls `write` once, however often it is clicked, and then resets the form.

        `then` follows a save, for changes to the address or the session, and may run twice. If `write`
        returns a `WriteResult`, `then` takes its result. `waiting` is the text of a spinner, for a slow
        write. `override` labels a second button, offered after a conflict, that writes again with `seen`
        brought up to date. A button whose label varies needs a `name`.
        """
        state, drawn = self._state, self._state.drawn
        save = partial(self._save, state, write, then, override)

        def click() -> None:
            state.drawn = drawn  # a later run may have been cut short by this click
            if waiting:
                state.waiting = name or label, save
            else:
                save()

        button: Callable[..., bool] = st.form_submit_button if self._is_batched else st.button
        button(label, key=save_key(state.id, name or label), on_click=click, **{"type": "primary"} | style)
        if waiting and (clicked := state.waiting) and clicked[0] == (name or label):
            with st.spinner(waiting, show_time=True):
                clicked[1]()
                state.waiting = None
            if state.is_saved:
                st.rerun()

    def show_refusal(self) -> None:
        """Show why the last save was refused. Call it outside `batched`; a dialog calls it by itself."""
        state = self._state
        if state.refusal is None:
            return
        show_error(state.refusal)
        if isinstance(state.refusal, ConflictError):
            with st.container(horizontal=True, gap="xsmall"):
                if state.retry:
                    state.retry()
                st.button(
                    "Drop my change", key=f"drop {state.id}", type="tertiary", on_click=self._discard_edits
                )

    def read_fields(self) -> None:
        """Read the values that the browser last reported, before Streamlit forgets undrawn widgets."""
        state = self._state
        for entry in state.fields.values():
            if (
                entry.key
                and is_in_browser(entry.key)
                and (value := st.session_state[entry.key]) != entry.value
            ):
                entry.value = value
                if not state.retry:
                    state.refusal = None

    def begin_drawing(self, seen: Any) -> None:
        """Start a run of the form. `seen` is the current state, which an unedited form adopts as its own."""
        self.read_fields()
        self._latest_seen, self._state.drawn, self.is_drawn_in_run = seen, [], True
        if not self.edits and self._state.refusal is None:
            self.seen = seen

    def forget_hidden_widgets(self) -> None:
        """Forget the widgets that this run did not draw. It is for a dialog, which reruns on its own."""
        state = self._state
        forget_widgets(entry.key for name, entry in state.fields.items() if name not in state.drawn)

    def take_refusal(self) -> RankdeskError | None:
        """Return the last save's refusal, if any, and reset the form, so that a late click does nothing."""
        if refusal := self._state.refusal:
            self.reset()
        return refusal

    def _discard_edits(self) -> None:
        self.reset()
        self.close()

    def _save(self, state: _FormState, write: Write, then: Then | None, override: str | None) -> None:
        """Run `write` unless `state` is already saved or reset, and record the confirmation or refusal."""
        messages = pending_messages()
        if state is self._state:
            self.read_fields()
        with self._lock:  # the run of a second click can start before that of the first has ended
            if state is self._state and not state.is_saved:
                try:
                    _require_filled([state.fields[name] for name in state.drawn])
                    outcome = write()
                except RankdeskError as refusal:
                    state.refusal, state.retry = refusal, None
                    if override and isinstance(refusal, ConflictError):
                        state.retry = partial(self._offer_override, override, write, then)
                    return
                if isinstance(outcome, WriteResult):
                    then, outcome = then and partial(then, outcome.result), outcome.confirmation
                state.is_saved, state.then = True, then
                state.confirmation = Message(outcome) if outcome else None
                self.reset()
                self.is_closed = True
            if state.confirmation and state.confirmation not in messages:
                messages.append(state.confirmation)
        if state.then:
            state.then()

    def _offer_override(self, label: str, write: Write, then: Then | None) -> None:
        """Draw the override button. It overwrites the state shown with the conflict, and no later one."""
        state = self._state

        def draw(latest: Any) -> None:
            def overwrite() -> WriteResult[Any] | str | None:
                self.seen = latest
                return write()

            save = partial(self._save, state, overwrite, then, label)
            st.button(label, key=save_key(state.id, f"{label} {digest(latest)}"), on_click=save)

        state.retry = partial(draw, self._latest_seen)
        state.retry()


def page_form(*identity: object, seen: Any = None, outlasts_page: bool = False) -> Form:
    """Return the form for a subject, such as `("priority", home_id)`. `seen` is a revision or a record.

    It forgets its edits once a page is drawn without it, unless it `outlasts_page`.
    """
    form = _forms().setdefault(identity, Form(seen))
    form.outlasts_page = outlasts_page
    form.begin_drawing(seen)
    return form


def write_button(label: str, write: Write, *identity: object, then: Then | None = None, **style: Any) -> None:
    """Draw a button that writes with no fields. `identity` names its action and subject.

    A refusal is shown as a toast.
    """
    form = page_form(*identity or [label])
    _toast_refusal(form)
    submit: Callable[..., None] = form.submit  # either of its two signatures
    submit(label, write, name="write", then=then, **{"type": "secondary"} | style)
    if form.is_refused:  # by a slow write, which runs at the button
        st.rerun()


def dialog(title: str, **style: Any) -> Callable[[Callable[Concatenate[Form, P], None]], Callable[P, None]]:
    """Make a function a dialog, and give it a new form as its first argument each time it is opened.

    The form's `seen` is the revision at that moment. The dialog closes once the form is saved.
    """

    def decorate(body: Callable[Concatenate[Form, P], None]) -> Callable[P, None]:
        @wraps(body)
        def draw(form: Form, *args: Any, **kwargs: Any) -> None:
            if form.is_closed:
                st.rerun()
            seen = form.seen
            form.begin_drawing(current_desk().snapshot().revision)
            form.seen = seen
            show_messages()
            try:
                body(form, *args, **kwargs)
            except RankdeskError as error:
                show_error(error)
            else:
                form.show_refusal()
            form.forget_hidden_widgets()

        def open_dialog(*args: P.args, **kwargs: P.kwargs) -> None:
            in_dialog = st.dialog(fresh_dialog_title(title), **style)
            in_dialog(draw)(Form(current_desk().snapshot().revision), *args, **kwargs)

        return open_dialog

    return decorate


@contextmanager
def tracking_forms() -> Iterator[None]:
    """Wrap a page's run: keep the edits of forms that it hides, and drop forms that it no longer draws."""
    forms = _forms()
    for form in list(forms.values()):
        form.read_fields()
        form.is_drawn_in_run = False
    with tracking_widgets():
        yield
    for identity, form in list(forms.items()):
        if not (form.is_drawn_in_run or form.outlasts_page):
            _toast_refusal(form)  # its button may have gone for the very reason that it was refused
            with suppress(KeyError):
                del forms[identity]


def _forms() -> dict[tuple[object, ...], Form]:
    forms: dict[tuple[object, ...], Form] = st.session_state.setdefault(FORMS_KEY, {})
    return forms


def _toast_refusal(form: Form) -> None:
    if refusal := form.take_refusal():
        pending_messages().append(Message(for_page(refusal), is_refusal=True))
        show_messages()


def _drop_removed_options(value: Any, options: Any) -> Any:
    """Return a choice's value without anything that is no longer an option. Nothing replaces it."""
    if isinstance(value, list):
        return [option for option in value if option in options]
    return value if value in options else None


def _takes_whole_numbers(stored: Any, style: dict[str, Any]) -> bool:
    given = [stored, *(style.get(name) for name in ("min_value", "max_value", "step"))]
    return {type(number) for number in given if number is not None} == {int}


def _require_filled(fields: list[_Field]) -> None:
    for entry in fields:
        if entry.is_missing:
            raise RankdeskError(f"Nothing was saved. Fill in “{entry.label}”.")
