import pytest


@pytest.fixture
def asheville(command, real_file):
    """The September 2025 export and its calendar, imported as a new user would."""
    for kind, name in (("homes", "asheville-2025-09"), ("calendar", "asheville-2025-09-calendar")):
        assert command("import", kind, real_file(f"markets/{name}.csv.gz"), "--market", "Asheville").code == 0
