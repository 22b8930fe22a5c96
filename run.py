"""Set Rankdesk up in `.venv` and run it, with nothing but Python installed.

python3 run.py              the console; it takes options, such as --port 8610
python3 run.py test [...]   the tests; further arguments go to pytest
python3 run.py [...]        any other `rankdesk` command
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = str(VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
PACKAGES = ("rankdesk", "strategies", "models", "migrations")
PYTEST_PARALLEL_OPTIONS = ("--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal")


def run_step(*command: str) -> bool:
    """Run a set-up command and return whether it succeeded.

    Its output goes to standard error, which keeps standard output for results.
    """
    return subprocess.run(command, cwd=ROOT, stdout=sys.stderr, check=False).returncode == 0


def install(group: str | None) -> None:
    """Install the pinned dependencies, and those of a dependency `group`, unless they are up to date."""
    fingerprint = hashlib.sha256(
        bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes() + (ROOT / "constraints.txt").read_bytes()
    ).hexdigest()
    stamp = VENV / f"installed-{group or 'rankdesk'}"
    if stamp.exists() and stamp.read_text() == fingerprint:
        return
    print("Installing Rankdesk's dependencies in .venv ...", file=sys.stderr)
    pinned = ("--quiet", "--constraint", "constraints.txt")
    groups = ("--group", group) if group else ()
    if not (
        run_step(sys.executable, "-m", "venv", str(VENV))
        and run_step(PYTHON, "-m", "pip", "install", "--disable-pip-version-check", *pinned, "uv")
        and run_step(PYTHON, "-m", "uv", "pip", "install", "--compile-bytecode", *pinned, *groups, "-e", ".")
    ):
        sys.exit("The installation failed; the cause is above.")
    run_step(PYTHON, "-m", "compileall", "-q", *PACKAGES)  # in case imports may not write bytecode
    stamp.write_text(fingerprint)


def install_chromium() -> None:
    """Get a browser for the page tests: the machine's own, else Playwright's, else Debian's."""
    if shutil.which("chromium-headless-shell") or shutil.which("chromium"):
        return
    if run_step(PYTHON, "-m", "playwright", "install", "--only-shell", "chromium"):
        return
    packages = ("chromium-headless-shell", "fonts-liberation")
    if not (
        shutil.which("apt-get")
        and run_step("apt-get", "update", "-qq")
        and run_step("apt-get", "install", "-y", "-qq", "--no-install-recommends", *packages)
    ):
        sys.exit("The page tests need Chromium, and it could not be downloaded. Put `chromium` on the PATH.")


def main(arguments: list[str]) -> None:
    """Install what the command needs, then run pytest or `rankdesk` from `.venv`."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"Rankdesk needs Python 3.11 or newer; this is {sys.version.split()[0]}.")
    if arguments[:1] == ["test"]:
        install("dev")
        install_chromium()
        os.chdir(ROOT)
        command = [PYTHON, "-m", "pytest", *PYTEST_PARALLEL_OPTIONS, *arguments[1:]]
    else:
        install(None)
        command = [PYTHON, "-P", "-m", "rankdesk", *arguments]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)


if __name__ == "__main__":
    main(sys.argv[1:])
