"""The two ways to start the console, as a new user meets them."""

import socket
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browsing import visit
from tests.support.servers import free_port, running

ROOT = Path(__file__).parents[1]


def listening_on(port):
    """The addresses with a listener on a port, as the kernel writes them."""
    tables = [path for path in map(Path, ("/proc/net/tcp", "/proc/net/tcp6")) if path.exists()]
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    return [row[1].split(":")[0] for row in rows if row[3] == "0A" and row[1].endswith(f":{port:04X}")]


@pytest.mark.slow
def test_an_installed_wheel_starts_with_the_demo_from_any_folder(tmp_path, page):
    folder, port = tmp_path / "my apps", free_port()
    venv.create(folder, symlinks=True)
    python, uv = folder / "bin" / "python", [sys.executable, "-m", "uv", "--quiet", "--offline"]
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    subprocess.run(
        [*uv, "pip", "install", "--python", python, "--no-deps", *tmp_path.glob("*.whl")], check=True
    )
    # The dependencies are borrowed. The link to the checkout is a .pth file too, and those do not nest.
    (next(folder.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    home = tmp_path / "my data"
    serve = [folder / "bin" / "rankdesk", "serve", "--port", str(port)]
    with running(serve, port, tmp_path, RANKDESK_HOME=str(home)) as server:
        visit(page, server.url)
        expect(page.get_by_text("Demo: these homes are made up")).to_be_visible()
        expect(page.locator(".results .list .rows .row")).to_have_count(50)
        if sys.platform == "linux":
            assert listening_on(port) == ["0100007F"]
        page.goto("about:blank")
    assert "Traceback" not in server.log()
    assert not (home / "postgres" / "postmaster.pid").exists()


@pytest.mark.slow
def test_streamlit_run_works_too_and_says_what_to_do_with_no_homes(tmp_path, page, desk):
    port, url = free_port(), desk.settings.database_url.get_secret_value()
    command = [sys.executable, "-m", "streamlit", "run", ROOT / "app.py", "--server.port", str(port)]
    with running(command, port, tmp_path, RANKDESK_DATABASE_URL=url) as server:
        visit(page, f"{server.url}/priorities")
        expect(page.get_by_text("There are no homes yet")).to_be_visible()
        if sys.platform == "linux":
            assert listening_on(port) == ["0100007F"]
        page.goto("about:blank")


@pytest.mark.parametrize("start", [["serve"], [], ["--no-browser", "--host=127.0.0.1"]])
def test_a_taken_port_gets_one_line_with_or_without_the_commands_name(command, start):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        result = command(*start, "--port", holder.getsockname()[1])
    assert result.code == 1
    assert result.err.endswith("Address already in use. Choose another with --port.\n")


def test_commands_start_without_the_heavy_libraries():
    heavy = {"pandas", "pyarrow", "scipy", "streamlit", "alembic", "procrastinate", "babel"}
    code = "import sys, rankdesk.cli; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "rankdesk.search.searches" in loaded
    assert not heavy & set(loaded)
