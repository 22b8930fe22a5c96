"""A page of every kind of form, which keeps what it saves in memory and prints it."""

import time
from datetime import date
from types import SimpleNamespace

import streamlit as st

from rankdesk.console.streamlit_internals import install_page_script
from rankdesk.console.widgets import forms
from rankdesk.console.widgets.feedback import show_messages
from rankdesk.console.widgets.linked import linked
from rankdesk.console.widgets.text import plain
from rankdesk.core.errors import ConflictError

TEXTS = ["ana@example.com", ":smile: :material/home: :red[x]", "www.example.com http://a.b -> c -- d >= 1"]


@st.cache_resource
def shared(name):
    return SimpleNamespace(revision=0, score=50, log=[], rows=["a", "b", "c"], state="draft")


store = shared(st.query_params["store"])
forms.current_desk = lambda: SimpleNamespace(snapshot=lambda: store)


def saver(form):
    def save():
        if form.seen != store.revision:
            raise ConflictError(f"A colleague saved {store.score}.")
        store.score, store.revision = form["Score"], store.revision + 1
        store.log.append(" ".join(str(value) for value in form.values.values()))
        time.sleep(0.3)  # so that a second click meets the first
        return "Saved."

    return save


def refuse():
    raise ConflictError("A colleague was first.")


def show_count(rows):
    st.query_params["rows"] = rows


def fields(form):
    form.field(st.number_input, "Score", store.score, min_value=0, max_value=100, required=True)
    form.field(st.date_input, "Last day", min_value=date(2020, 1, 1), max_value=date(2099, 1, 1))
    form.field(st.selectbox, "Test", 1, labels={1: f"One {store.state}", 2: f"Two {store.state}"})
    form.field(st.multiselect, "Tags", labels=[], accept_new_options=True)


@forms.dialog("Edit")
def edit(form):
    with form.batched():
        fields(form)
        form.submit("Save in dialog", saver(form), waiting=st.query_params.get("waiting"))


install_page_script()
show_messages()
with forms.tracking_forms():
    left, right = st.columns(2)
    with left:
        if not (st.toggle("Another view") or "hide" in st.query_params):
            form = forms.page_form("score", seen=store.revision, outlasts_page="keep" in st.query_params)
            fields(form)
            form.submit("Save", saver(form), override="Replace theirs")
            form.show_refusal()
    with right:
        st.button("Change", on_click=edit)
        st.button("Relabel", on_click=setattr, args=[store, "state", "running"])
        st.button("Nothing")
        chosen = st.query_params.get("test", "x")
        st.selectbox("Shown", **linked("test", chosen, labels={id: f"{id} {store.state}" for id in "xy"}))
        for row in store.rows:
            forms.write_button(f"Remove {row}", lambda row=row: store.rows.remove(row), "remove", row)
        forms.write_button("Import", refuse, waiting="Importing")
        forms.write_button("Count", lambda: forms.WriteResult(len(store.rows), "Counted."), then=show_count)
        st.text(f"log: {'; '.join(store.log)}|")
        with st.container(key="texts"):
            for text in TEXTS:
                st.markdown(f"**{plain(text)}**")
                st.button(plain(text))
if "slow" in st.query_params:
    time.sleep(1)  # a page that is still running after its dialog has opened
