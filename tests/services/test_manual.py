"""The manual's commands, run in order, with a database and a folder for each page."""

import io
import json
import shutil
import subprocess
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import httpx
import psycopg
import pytest

from rankdesk.admin.keys import Scope
from rankdesk.cli import run
from tests.services.asheville import IDS, write_files
from tests.support.manual import PAGES, blocks, call_of, is_run, shell_lines
from tests.support.servers import running_api

START_EMPTY = ("README.md", "docs/reference/files.md", "docs/guides/rooms.md")
# Put after a forecast's own options, which they override. At full size each takes a minute.
SHORT_FORECAST = ["--months", "1", "--searches", "30", "--runs", "3"]
CONSOLE = "http://127.0.0.1:8501/"
# By the first field of an example request.
ROUTES = {
    "home_ids": "rerank",
    "events": "events",
    "homes": "homes",
    "nights": "availability",
    "reason": "priorities",
}


def rankdesk(*arguments):
    with pytest.raises(SystemExit) as leaving:
        run(list(arguments))
    assert not leaving.value.code, f"rankdesk {' '.join(arguments)}"


def with_future_dates(example):
    return example.replace("2030-", f"{datetime.now(UTC).year + 1}-")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    write_files(folder := tmp_path_factory.mktemp("files"))
    (folder / "docs/reference").mkdir(parents=True)
    return folder


@pytest.fixture(scope="module")
def asheville(new_database, files, tmp_path_factory):
    """A database with what the examples take for granted, such as a change 42 that can be undone."""
    url, strategy = new_database(), tmp_path_factory.mktemp("strategy") / "groups.json"
    (groups,) = blocks("docs/guides/strategies.md", "json")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RANKDESK_DATABASE_URL", url)
        patch.chdir(files)
        rankdesk("import", "homes", "listings.csv.gz", "--market", "Asheville")
        rankdesk("import", "events", "impressions.csv")
        for version in (groups, groups.replace("40", "50")):
            strategy.write_text(version)
            rankdesk("strategy", "import", str(strategy))
        with psycopg.connect(url) as connection:
            connection.execute("ALTER TABLE changes ALTER id RESTART WITH 42")
        rankdesk("priority", "set", "99", "80", "--reason", "To be undone")
    return url


class Shell:
    """Rankdesk runs in this process. Addresses in the examples give way to the test's own servers."""

    def __init__(self, new_database, monkeypatch, capture, servers):
        self.new_database, self.monkeypatch = new_database, monkeypatch
        self.capture, self.servers = capture, servers

    def use(self, template=None):
        self.monkeypatch.setenv("RANKDESK_DATABASE_URL", self.new_database(template))

    def output(self, *arguments):
        self.capture.readouterr()
        self.monkeypatch.setattr("sys.stdin", io.StringIO("a password typed by a reader\n"))
        is_forecast = arguments[:2] in (("forecast", "run"), ("forecast", "find"))
        rankdesk(*arguments, *SHORT_FORECAST * is_forecast)
        return self.capture.readouterr().out

    def api(self):
        return self.servers.enter_context(running_api(Path.cwd())).url + "/"

    def enter(self, line):
        if call := call_of(line):
            arguments, variable, file = call
            printed = self.output(*arguments)
            if variable:
                self.monkeypatch.setenv(variable, printed.decode().strip())
            if file:
                assert Path(file).write_bytes(printed), line
        elif line.startswith("export RANKDESK_DATABASE_URL="):
            self.use()
        elif line.startswith("export RANKDESK_PUBLIC_URL="):
            self.monkeypatch.setenv(*line.removeprefix("export ").split("="))
        else:
            assert line.startswith("curl ") and line.count("://") == line.count(CONSOLE) == 1, (
                f"Neither run nor in NOT_RUN: {line}"
            )
            own = line.replace(CONSOLE, self.api())
            subprocess.run(["sh", "-c", f"{own} --fail-with-body --silent --noproxy 127.0.0.1"], check=True)


@pytest.fixture
def shell(new_database, files, tmp_path, monkeypatch, capsysbinary):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "reader"))
    with ExitStack() as servers:
        yield Shell(new_database, monkeypatch, capsysbinary, servers)


@pytest.mark.parametrize("name", [page for page in PAGES if any(map(is_run, shell_lines(page)))])
def test_a_pages_commands_succeed(name, shell, asheville):
    shell.use(None if name in START_EMPTY else asheville)
    for line in filter(is_run, shell_lines(name)):
        shell.enter(with_future_dates(line))


def test_the_apis_requests_are_taken_and_its_answers_have_the_fields_shown(shell, asheville):
    shell.use(asheville)
    key = shell.output("keys", "create", "all", *(f"--scope={scope}" for scope in Scope)).decode().strip()
    examples = [json.loads(with_future_dates(block)) for block in blocks("docs/reference/api.md", "json")]
    by_first_field = {next(iter(example)): example for example in examples}
    headers = {"Authorization": f"Bearer {key}"}
    with httpx.Client(
        base_url=shell.api() + "api/v1", headers=headers, trust_env=False, timeout=60
    ) as client:
        posted = {}
        for field, route in ROUTES.items():
            if route == "priorities":  # the example's answer names a home that staff had lowered
                shell.output("priority", "set", "17", "20", "--reason", "Complaints")
            posted[route] = client.post(route, json=by_first_field.pop(field))
            assert posted[route].status_code == 200, posted[route].text
        # With every home too dear on the dates, both other dates and a higher budget would help.
        stay = json.loads(with_future_dates('{"check_in": "2030-07-09", "check_out": "2030-07-12"}'))
        client.post("availability", json={"nights": [{"home_id": one, "price": 9000} | stay for one in IDS]})
        flexible, too_cheap = (
            client.get("search", params={"market": "Asheville"} | stay | options).json()
            for options in ({"flex_days": 1}, {"max_price": 1000})
        )
        assert fields(flexible["results"][0]) == fields(by_first_field.pop("rank"))
        assert fields(too_cheap["alternatives"]) == fields(by_first_field.pop("dates"))
        answers = [
            client.get("search?market=Asheville"),
            client.get("suggest?q=river+ar"),
            posted["priorities"],
            client.post("homes", json={"homes": [{"id": "17", "price": "ask"}]}),
            httpx.get(f"{client.base_url}health", trust_env=False),
        ]
    assert [fields(answer.json()) for answer in answers] == list(map(fields, by_first_field.values()))


def fields(value):
    if isinstance(value, dict):
        return {name: fields(inner) for name, inner in value.items()}
    return [fields(value[0])] if isinstance(value, list) else None
