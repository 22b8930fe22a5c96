from itertools import count

import pytest

from rankdesk.ingest.kinds.homes.importer import import_homes
from tests.ingest.files import SAMPLES


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Skipped rows are written to the working folder."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def file(tmp_path):
    """A function that saves its arguments as the lines of a new file."""
    numbers = count(1)

    def save(*lines):
        (path := tmp_path / f"file{next(numbers)}.csv").write_text("\n".join(lines) + "\n", "utf-8")
        return path

    return save


@pytest.fixture
def stocked(desk, actor):
    """The desk, with the sample homes in Asheville."""
    import_homes(desk, actor, SAMPLES / "homes.csv", "Asheville")
    return desk
