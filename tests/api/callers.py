"""Calling a running API."""

import time

import httpx

from rankdesk.admin.keys import Scope, create_key
from rankdesk.core.actors import SYSTEM


def until(holds, seconds=20):
    """Wait for what another process does, and give the first true result."""
    deadline = time.monotonic() + seconds
    while not (result := holds()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return result


class Caller(httpx.Client):
    def __init__(self, server, desk, token=None):
        self.desk, self.token = desk, token or create_key(desk, SYSTEM, "Everything", list(Scope))
        headers = {"Authorization": f"Bearer {self.token}"}
        super().__init__(base_url=f"{server.url}/api/v1", headers=headers, trust_env=False, verify=False)

    def health(self):
        return self.get("health").json()

    def caught_up(self):
        revision = self.desk.snapshot().revision
        until(lambda: self.health().get("revision", 0) >= revision)
        return self

    def ask(self, **options):
        given = {
            name: value for name, value in ({"market": "Nashville"} | options).items() if value is not None
        }
        return self.get("search", params=given)

    def search(self, **options):
        return body(self.ask(**options))

    def submit(self, path, **fields):
        return body(self.post(path, json=fields))


def body(answer):
    assert answer.status_code == 200, answer.text
    return answer.json()


def ids(answer):
    return [result["home_id"] for result in answer["results"]]


def fault(answer):
    """A refusal's status, and the first field that it names."""
    return answer.status_code, next((one["field"] for one in answer.json()["problems"]), None)
