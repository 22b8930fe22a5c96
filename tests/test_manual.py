"""What the manual names is there. tests/services/test_manual.py runs its commands."""

import re
from itertools import pairwise

import pytest
import typer

from benchmarks.cli_cases import CLI_CASES, LAST_CLI_CASES
from rankdesk.cli.app import app
from rankdesk.core.settings import Settings
from tests.support.manual import NOT_RUN, PAGES, ROOT, blocks, call_of, is_run, shell_lines, tokens

FOLDERS = ("rankdesk", "strategies", "models", "migrations", "pages", "tests", "benchmarks", "docs", ".ci")


@pytest.fixture(scope="module")
def program():
    return typer.main.get_command(app)


def descend(command, words):
    """The command that the first words name, and the other words."""
    while words and words[0] in getattr(command, "commands", ()):
        command, words = command.commands[words[0]], words[1:]
    return command, words


def options_under(command):
    own = {name for one in command.params for name in (*one.opts, *one.secondary_opts)}
    return own.union(["--help"], *map(options_under, getattr(command, "commands", {}).values()))


def anchors(page):
    titles = (text.content for mark, text in pairwise(tokens(page)) if mark.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    """Each page or image that it points to in the repository, with the anchor."""
    for token in tokens(page):
        address = token.attrs.get("href") or token.attrs.get("src")
        if address and "://" not in address:
            path, _, anchor = address.partition("#")
            target = ((ROOT / page).parent / path).resolve() if path else ROOT / page
            yield target.relative_to(ROOT).as_posix(), anchor


def code_spans():
    return [(page, one.content) for page in PAGES for one in tokens(page) if one.type == "code_inline"]


def test_every_link_leads_somewhere():
    broken = [
        (page, target, anchor)
        for page in PAGES
        for target, anchor in links(page)
        if not (ROOT / target).exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken


def test_the_readme_leads_to_every_page_and_image():
    reached = ["README.md"]
    for page in reached:
        reached += {target for target, _ in links(page)} - set(reached) if page in PAGES else []
    files = {path.relative_to(ROOT).as_posix() for path in ROOT.glob("docs/**/*.*")}
    assert sorted(files - set(reached)) == []


def test_every_setting_is_described_and_none_is_made_up():
    text = "".join((ROOT / page).read_text("utf-8") for page in PAGES)
    named = set(re.findall(r"\bRANKDESK_(?!TEST_)(\w*[A-Z])\b", text))
    assert named == {name.upper() for name in Settings.model_fields}


def test_every_path_is_there():
    paths = [(page, code) for page, code in code_spans() if "/" in code and code.split("/")[0] in FOLDERS]
    assert paths and not [(page, path) for page, path in paths if not (ROOT / path).exists()]


def test_every_command_and_option_in_the_text_exists(program):
    unknown, every_option = [], options_under(program)
    for page, code in code_spans():
        options = set(re.findall(r"(?<![\w-])--[a-z-]+", code))
        if code.startswith("rankdesk "):
            command, rest = descend(program, code.split()[1:])
            is_lost = hasattr(command, "commands") and rest and rest[0][0].islower()
            if is_lost or options - options_under(command):
                unknown.append((page, code))
        elif code.startswith("--") and options - every_option:
            unknown.append((page, code))
    assert not unknown


def test_commands_that_are_not_run_are_parsed(program):
    lines = [line for page in PAGES for line in shell_lines(page) if not is_run(line)]
    for arguments, _, _ in filter(None, map(call_of, lines)):
        command, rest = descend(program, arguments)
        command.make_context("rankdesk", rest)
    assert not [pattern for pattern in NOT_RUN if not any(re.match(pattern, line) for line in lines)]


def test_the_benchmark_of_commands_has_all_but_the_servers_the_demo_and_cancelling_a_forecast(program):
    def leaves(command):
        below = getattr(command, "commands", {}).values()
        return [leaf for one in below for leaf in leaves(one)] or [command]

    timed = [descend(program, line.split())[0] for line in CLI_CASES + LAST_CLI_CASES]
    untimed = {one.name for one in leaves(program) if not (one.hidden or one in timed)}
    assert untimed == {"serve", "api", "worker", "demo", "cancel"}


def test_no_command_is_outside_a_shell_block():
    others = [
        (page, block) for page in PAGES for kind in ("", "bash", "text") for block in blocks(page, kind)
    ]
    assert not [page for page, block in others if re.search(r"^(rankdesk|python3 run.py)\b", block, re.M)]
