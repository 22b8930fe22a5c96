"""Single sign-on with a provider whose ID token does not say whether the address is verified."""

import pytest
from playwright.sync_api import expect

from rankdesk.admin.accounts.identities import has_email_claims, with_userinfo
from rankdesk.admin.accounts.managing import create_account
from rankdesk.core.actors import SYSTEM, Role

TOKEN = {"sub": "00u1", "email": "okta@example.com"}


@pytest.mark.slow
def test_the_userinfo_endpoint_verifies_the_address_of_the_same_subject_only(page, site):
    create_account(site.desk, SYSTEM, TOKEN["email"], Role.EXECUTIVE, None)
    site.provider.claims = TOKEN
    for userinfo, shown in [
        (TOKEN | {"email_verified": False}, "has not verified that"),
        (TOKEN | {"email_verified": True, "sub": "00u2"}, "did not confirm your email address"),
        (None, "did not confirm your email address"),
        (TOKEN | {"email_verified": True}, None),
    ]:
        site.provider.userinfo = userinfo
        page.goto(f"{site.server.url}/requests")
        page.get_by_role("link", name="Continue with single sign-on").click()
        expect(
            page.get_by_text(shown) if shown else page.get_by_role("heading", name="Requests")
        ).to_be_visible()


@pytest.mark.parametrize(
    ("claims", "userinfo", "expected"),
    [
        (TOKEN, {"email": "Okta@example.com", "email_verified": True}, ("Okta@example.com", True)),
        (TOKEN, {"email": "other@example.com", "email_verified": True}, ("okta@example.com", None)),
        (TOKEN, {"email_verified": True}, ("okta@example.com", None)),
        ({"sub": "00u1"}, {"email": "a@example.com", "email_verified": True}, ("a@example.com", True)),
        ({"sub": "00u1", "email_verified": True}, {"email": "a@example.com"}, ("a@example.com", None)),
    ],
)
def test_a_proof_counts_only_for_the_address_that_came_with_it(claims, userinfo, expected):
    merged = with_userinfo(claims, {"sub": "00u1"} | userinfo)
    assert (merged["email"], merged.get("email_verified")) == expected


def test_a_token_that_says_unverified_is_final():
    assert has_email_claims(TOKEN | {"email_verified": False})
