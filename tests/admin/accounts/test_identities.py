import time

import pytest

from rankdesk.admin.accounts.identities import exchange_ticket, issue_ticket
from rankdesk.admin.accounts.managing import set_disabled
from rankdesk.admin.accounts.sign_ins import find_sign_in
from rankdesk.core.actors import Role
from rankdesk.core.errors import AccessError
from tests.support.people import add_person

SAM = "sam@example.com"


def claims(**changes):
    usual = {"iss": "https://id.example.com", "sub": "1", "email": "Sam@example.com", "email_verified": True}
    return usual | {"iat": time.time()} | changes


def test_a_ticket_works_once_and_only_in_the_browser_that_asked(staffed):
    ticket = issue_ticket(staffed, claims(), "key")
    assert find_sign_in(staffed, f"key {ticket}") is None
    with pytest.raises(AccessError):
        exchange_ticket(staffed, ticket, "another key")
    assert find_sign_in(staffed, exchange_ticket(staffed, ticket, "key")).account.login == SAM
    with pytest.raises(AccessError):
        exchange_ticket(staffed, ticket, "key")


def test_claims_that_prove_too_little_are_refused(staffed):
    add_person(staffed, "kim@example.com", Role.SUPPORT)
    for changes, cause in [
        ({"email_verified": False}, "has not verified"),
        ({"email_verified": "false"}, "has not verified"),
        ({"email": None}, "did not give an email"),
        ({"email": "stranger@example.com"}, "no account for stranger@example.com"),
        ({"email": "\N{KELVIN SIGN}im@example.com"}, "no account"),
        ({"email": "kim\u2060@example.com"}, "did not give an email"),
        ({"iat": time.time() - 3600}, "took too long"),
    ]:
        with pytest.raises(AccessError, match=cause):
            issue_ticket(staffed, claims(**changes), "key")
    assert issue_ticket(staffed, claims(email_verified=None, xms_edov=True), "key")


def test_an_address_that_passes_to_someone_else_opens_nothing_until_an_admin_allows_it(staffed, actor):
    issue_ticket(staffed, claims(), "key")
    with pytest.raises(AccessError, match="belongs to another identity"):
        issue_ticket(staffed, claims(sub="2"), "key")
    set_disabled(staffed, actor, SAM, True)
    with pytest.raises(AccessError, match="disabled"):
        issue_ticket(staffed, claims(), "key")
    set_disabled(staffed, actor, SAM, False)
    assert issue_ticket(staffed, claims(sub="2"), "key")
