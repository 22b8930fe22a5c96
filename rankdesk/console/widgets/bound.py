"""Controlled widgets: they show a value that is stored elsewhere, and a choice's values are ids."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import streamlit as st

from rankdesk.console.streamlit_internals import digest, is_in_browser

# The options of a choice: ids with their labels, or texts that are their own labels.
Labels = Mapping[Any, str] | Iterable[str]

WIDGET_PAGES_KEY, DRAWN_WIDGETS_KEY = "pages_of_widgets", "widgets_drawn_in_run"


def bound(
    key: str, shown: Any, store: Callable[[Any], object] | None, labels: Labels | None = None
) -> dict[str, Any]:
    """Return the keyword arguments that make a widget show `shown`, and pass a new value to `store`.

    With `labels` they also give a choice its options. Streamlit's browser reports a choice by its label,
    so a choice whose labels change is drawn as a new widget, and an old label can never come back as a value.
    """
    arguments: dict[str, Any] = {}
    if labels is not None:
        texts = _distinct_labels(labels)
        key = f"{key}-{digest(list(texts.items()))}"
        arguments = {"options": list(texts), "format_func": lambda option: texts.get(option, str(option))}
    page_by_key = st.session_state.setdefault(WIDGET_PAGES_KEY, {})
    st.session_state.setdefault(DRAWN_WIDGETS_KEY, set()).add(key)
    # On another page the same key is a new widget.
    is_drawn = key in page_by_key and page_by_key[key] == st.context.url and is_in_browser(key)
    if not is_drawn or st.session_state[key] != shown:
        st.session_state[key], page_by_key[key] = shown, st.context.url
    if store:
        arguments["on_change"] = _on_change(key, shown, store)
    return arguments | {"key": key}


@contextmanager
def tracking_widgets() -> Iterator[None]:
    """Wrap a page's run, and afterwards forget the widgets that it no longer draws."""
    drawn = st.session_state[DRAWN_WIDGETS_KEY] = set[str]()
    yield
    forget_widgets(st.session_state.get(WIDGET_PAGES_KEY, {}).keys() - drawn)


def forget_widgets(keys: Iterable[str]) -> None:
    """Forget widgets, so each is sent its value if it returns, even if a slow browser still reports it."""
    page_by_key = st.session_state.get(WIDGET_PAGES_KEY, {})
    for key in keys:
        page_by_key.pop(key, None)


def _on_change(key: str, last: Any, store: Callable[[Any], object]) -> Callable[[], None]:
    """Return a callback that stores the widget's value if it differs from the `last` one.

    Streamlit forgets the value of a widget that is no longer drawn, but not its callback. A browser that is
    behind, such as a hidden tab, still reports that value, which then looks like a change.
    """

    def store_if_new() -> None:
        nonlocal last
        if (value := st.session_state[key]) != last:
            store(value)
            last = value

    return store_if_new


def _distinct_labels(labels: Labels) -> dict[Any, str]:
    """Return the labels by id, numbering duplicates, since the browser tells options apart only by label."""
    occurrences: Counter[str] = Counter()
    texts = {}
    for option, text in labels.items() if isinstance(labels, Mapping) else ((text, text) for text in labels):
        if option not in texts:
            occurrences[text] += 1
            texts[option] = text if occurrences[text] == 1 else f"{text} ({occurrences[text]})"
    return texts
