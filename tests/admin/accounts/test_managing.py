import io
from concurrent.futures import ThreadPoolExecutor

import pytest

from rankdesk.admin.accounts.account import list_accounts
from rankdesk.admin.accounts.managing import change_account, create_account, remove_account, set_disabled
from rankdesk.admin.accounts.sign_ins import find_sign_in, sign_in
from rankdesk.core.actors import Actor, Role
from rankdesk.core.errors import RankdeskError
from rankdesk.merchandising.history import list_changes
from tests.support.people import PASSWORD, add_person, token_for

ADA, SAM = "ada@example.com", "sam@example.com"


def test_the_first_account_must_be_an_admin(desk, actor):
    with pytest.raises(RankdeskError, match="first account must be an admin"):
        create_account(desk, actor, SAM, Role.SUPPORT, PASSWORD)
    assert list_accounts(desk, actor) == []


def test_a_bad_account_is_refused_with_its_cause(staffed, actor):
    good = {"login": "new@example.com", "role": Role.SUPPORT, "password": PASSWORD}
    for change, cause in [
        ({"login": " SAM@Example.com "}, "already an account sam@example.com"),
        ({"login": ""}, "1 to 254 characters"),
        ({"login": "two words"}, "no spaces"),
        ({"login": "nul\0"}, "no spaces"),
        ({"login": "Rankdesk"}, "own changes under that name"),
        ({"login": "new", "password": None}, "goes by email address"),
        ({"password": "short"}, "12 to 256 characters; this one has 5"),
        ({"password": "Password1234"}, "too easy"),
        ({"password": "123456789012"}, "too easy"),
        ({"password": "new@example.com1"}, "too easy"),
        ({"name": "n" * 255}, "at most 254"),
        ({"role": Role.OWNER, "owner_ids": [" "]}, "at least one owner id"),
        ({"owner_ids": ["o1"]}, "Only an owner's account"),
    ]:
        with pytest.raises(RankdeskError, match=cause):
            create_account(staffed, actor, **good | change)
    assert [one.login for one in list_accounts(staffed, actor)] == [ADA, SAM]


def test_a_change_of_role_reaches_a_present_sign_in_and_only_admins_see_it_in_the_history(staffed, actor):
    token = token_for(staffed, SAM)
    change_account(staffed, actor, SAM, role=Role.OWNER, owner_ids=["o2", " o1 ", "o2"])
    assert find_sign_in(staffed, token).account.actor == Actor(SAM, Role.OWNER, frozenset({"o1", "o2"}))
    change_account(staffed, actor, SAM, role=Role.EXECUTIVE)
    change_account(staffed, actor, SAM, role=Role.EXECUTIVE)
    assert find_sign_in(staffed, token).account.actor == Actor(SAM, Role.EXECUTIVE)
    assert [one.summary for one in list_changes(staffed, actor, actions=["account"])] == [
        f"Changed {SAM} from owner of the homes of o1 and o2 to executive",
        f"Changed {SAM} from support to owner of the homes of o1 and o2",
    ]
    assert list_changes(staffed, Actor("rita", Role.REVENUE_MANAGER), actions=["account"]) == []


def test_the_last_admin_stays(staffed, actor):
    for step in (
        lambda: change_account(staffed, actor, ADA, role=Role.SUPPORT),
        lambda: set_disabled(staffed, actor, ADA, True),
        lambda: remove_account(staffed, actor, ADA),
    ):
        with pytest.raises(RankdeskError, match="is the last admin"):
            step()

    add_person(staffed, "bob", Role.ADMIN)
    with ThreadPoolExecutor(2) as pool:
        both = [pool.submit(set_disabled, staffed, actor, login, True) for login in (ADA, "bob")]
    assert sorted(one.exception() is None for one in both) == [False, True]


def test_the_commands_run_an_account_through_its_life(command, desk, monkeypatch):
    assert "rankdesk accounts create YOUR_EMAIL --role admin" in command("accounts", "list").err
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{PASSWORD}\n"))
    assert "From now on everyone signs in" in command("accounts", "create", ADA, "--role", "admin").err
    assert find_sign_in(desk, sign_in(desk, ADA, PASSWORD, "127.0.0.1")).account.role is Role.ADMIN
    assert "no password on standard input" in command("accounts", "create", SAM, "--role", "support").err

    first = command("accounts", "create", "olga", "--role", "owner", "--owner-id", "o1", "--temporary").out
    assert find_sign_in(desk, sign_in(desk, "olga", first.strip(), "127.0.0.1")).must_choose_password
    second = command("accounts", "reset-password", "olga", "--temporary").out
    assert find_sign_in(desk, sign_in(desk, "olga", second.strip(), "127.0.0.1"))
    command("accounts", "change", "olga", "--name", "[bold]Olga", "--owner-id", "o2")
    command("accounts", "disable", "olga")
    olga = command("accounts", "list", "--format", "json").json[1]
    assert (olga["owner_ids"], olga["is_disabled"]) == (["o2"], True)
    assert "[bold]Olga" in command("accounts", "list").out
    assert [command("accounts", verb, "olga").code for verb in ("enable", "remove", "remove")] == [0, 0, 1]
    recorded = command("history", "--format", "json").out
    assert "Reset the password of olga" in recorded
    assert not any(secret in recorded for secret in (PASSWORD, first.strip(), second.strip(), "argon2"))
