"""The README and the pages under docs/, and the commands in their shell blocks."""

import re
import shlex
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", *sorted(path.relative_to(ROOT).as_posix() for path in ROOT.glob("docs/**/*.md"))]

# Lines that no test of the manual runs, as patterns, with the reason. Rankdesk's own are still parsed.
NOT_RUN = {
    r"rankdesk$|rankdesk (serve|api|worker)\b": "it runs until it is stopped",
    r"python3 run.py test\b|\.ci/run$": "it runs these tests",
    r"(\.venv/bin/)?(pip|uv pip) |micromamba create ": "it needs a package registry",
    r"python -m benchmarks\.": "it is a benchmark",
    r"export RANKDESK_CLICKHOUSE_URL=": "it needs ClickHouse",
    r"export RANKDESK_(OPENSEARCH_URL|SEARCH_BACKEND)=|rankdesk opensearch (sync|status)\b"
    r"|curl .*\$RANKDESK_OPENSEARCH_URL": "it needs OpenSearch",
}


@cache
def tokens(page):
    top = MarkdownIt().enable("table").parse((ROOT / page).read_text("utf-8"))
    return [token for parent in top for token in (parent, *(parent.children or ()))]


def blocks(page, language):
    return [token.content for token in tokens(page) if (token.type, token.info) == ("fence", language)]


def shell_lines(page):
    """One command each, with no comment, and with `python3 run.py` spelt `rankdesk`."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    bare = (re.sub(r"(\s[|&])?\s*((^|\s)#.*)?$", "", line).strip() for line in lines)
    spelt = (
        re.sub(r"^python3 run.py(?! test)|^(RANKDESK_\w+=\S+ )+rankdesk", "rankdesk", one) for one in bare
    )
    return list(filter(None, spelt))


def is_run(line):
    return not any(re.match(pattern, line) for pattern in NOT_RUN)


def call_of(line):
    """A Rankdesk command's arguments, and the variable or file that takes its output. None for any other."""
    found = re.fullmatch(r"(?:(\w+)=\$\()?rankdesk\b(.*?)(?(1)\))(?: > (\S+))?", line)
    return found and (shlex.split(found[2]), found[1], found[3])
