import pytest

from rankdesk.admin.accounts import passwords
from rankdesk.core.actors import Role
from tests.support.people import QUICK_HASHER, add_person


@pytest.fixture(autouse=True)
def _quick_hashes(monkeypatch):
    monkeypatch.setattr(passwords, "_hasher", QUICK_HASHER)


@pytest.fixture
def staffed(desk):
    """A desk with an admin, ada@example.com, and a support agent, sam@example.com."""
    add_person(desk, "ada@example.com", Role.ADMIN)
    add_person(desk, "sam@example.com", Role.SUPPORT)
    return desk
