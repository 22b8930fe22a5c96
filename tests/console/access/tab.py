"""A tab with no browser around it: Streamlit's socket, and everything that arrives on it.

It opens a page in a tenth of the time, and shows what was sent rather than what was drawn.
"""

from contextlib import contextmanager
from dataclasses import dataclass

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from rankdesk.console.session import COOKIE

REFUSAL = "This page is not for your role"
PATIENCE = 60


def fields_in(message):
    """Every plain value at any depth, with the kind of message that holds it and its field's name."""
    for field, value in message.ListFields():
        for part in value if field.is_repeated else [value]:
            if hasattr(part, "ListFields"):
                yield from fields_in(part)
            else:
                yield message.DESCRIPTOR.name, field.name, part


@dataclass
class Shown:
    """What one run of the script sent."""

    address: str
    messages: list[ForwardMsg]

    def elements(self, kind):
        news = [one.delta.new_element for one in self.messages]
        return [getattr(one, kind) for one in news if one.HasField(kind)]

    @property
    def content(self):
        return b"\n".join(one.delta.SerializeToString(deterministic=True) for one in self.messages)

    @property
    def is_refused(self):
        return [heading.body for heading in self.elements("heading")] == [REFUSAL]

    @property
    def errors(self):
        alerts = [one.body for one in self.elements("alert") if one.format == one.ERROR]
        return alerts + [one.message for one in self.elements("exception")]

    @property
    def has_progress(self):
        return bool(
            self.elements("progress") or any(one.delta.HasField("new_transient") for one in self.messages)
        )

    @property
    def buttons(self):
        """Those that can be pressed, by their label."""
        return {one.label: one for one in self.elements("button") if not one.disabled}

    @property
    def menu(self):
        pages = [one.navigation.app_pages for one in self.messages if one.HasField("navigation")][-1]
        return {page.url_pathname or "search" for page in pages if not page.is_hidden}


class Tab:
    def __init__(self, socket):
        self.socket = socket

    def open(self, address, pressing=None, choices=()):
        """`choices` are select boxes, each with the label that the browser reports for it."""
        asking = BackMsg()
        state = asking.rerun_script
        state.page_name, _, state.query_string = address.partition("?")
        if pressing:
            state.widget_states.widgets.add(id=pressing.id, trigger_value=True)
        for box, label in choices:
            state.widget_states.widgets.add(id=box.id, string_value=label)
        self.socket.send(asking.SerializeToString())
        messages = [self.receive()]
        while not (
            messages[-1].HasField("script_finished")
            and messages[-1].script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN
        ):
            messages.append(self.receive())
        return Shown(address, messages)

    def receive(self):
        return ForwardMsg.FromString(self.socket.recv(PATIENCE))


@contextmanager
def open_tab(server, token=None, **headers):
    with connect(
        f"ws://127.0.0.1:{server.port}/_stcore/stream",
        subprotocols=["streamlit"],
        additional_headers=({"Cookie": f"{COOKIE}={token}"} if token else {}) | headers,
        max_size=None,
        proxy=None,
    ) as socket:
        yield Tab(socket)
