"""Training and serving a model where the system has no OpenMP, which a private mount namespace hides."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.learning_world import World

HIDING = 'mount --bind /dev/null "$0" && exec "$@"'
UNSHARE = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]


@pytest.fixture
def without_openmp(desk):
    """A function that runs Python with some arguments, on `desk`'s database."""
    if not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"], check=False).returncode:
        pytest.skip("this machine gives no private mount namespace")
    library = next(Path("/usr").glob("lib*/**/libgomp.so.1"), None)
    hiding = [*UNSHARE, "sh", "-c", HIDING, str(library.resolve())] if library else []
    settings = os.environ | {"RANKDESK_DATABASE_URL": desk.settings.database_url.get_secret_value()}

    def run(*arguments):
        command = [*hiding, sys.executable, *arguments]
        return subprocess.run(command, env=settings, capture_output=True, text=True, check=False)

    return run


def test_the_nightly_training_and_its_draft_need_only_python(desk, without_openmp, command, tmp_path):
    assert "OSError" in without_openmp("-c", "import lightgbm").stderr
    World("Town", 1, homes=300, searches=1200, days=4).store(desk, tmp_path, as_attributes=True)
    nightly = without_openmp("-m", "rankdesk", "jobs", "run", "train")
    assert "Saved the draft" in nightly.stdout + nightly.stderr
    search = "rank", "--market", "Town", "--strategy", "nightly Town", "--format", "json"
    ranked = json.loads(without_openmp("-m", "rankdesk", *search).stdout)
    assert ranked["results"] == command(*search).json["results"]
