from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from models import AccountRow, PasswordGuessRow, SignInRow
from rankdesk.admin.accounts import passwords, throttle
from rankdesk.admin.accounts.managing import remove_account, reset_password, set_disabled
from rankdesk.admin.accounts.sign_ins import change_password, find_sign_in, sign_in, sign_out
from rankdesk.admin.accounts.throttle import ThrottledError
from rankdesk.core.errors import AccessError, RankdeskError
from tests.support.people import PASSWORD, token_for

SAM, HERE, ELSEWHERE = "sam@example.com", "192.0.2.1", "192.0.2.2"
NEW = "café harbour mitten"


def refusal(desk, login=SAM, password="a wrong password", address=HERE):
    with pytest.raises(RankdeskError) as refused:
        sign_in(desk, login, password, address)
    return refused.value


def let_time_pass(desk, time):
    with desk.unaudited_transaction() as session:
        session.execute(update(PasswordGuessRow).values(at=PasswordGuessRow.at - time))
        session.execute(update(SignInRow).values(expires_at=SignInRow.expires_at - time))


def test_signing_in_renews_a_weak_hash_and_stores_no_secret(staffed, monkeypatch):
    monkeypatch.undo()
    token = sign_in(staffed, " Sam@Example.COM", PASSWORD, HERE)
    assert find_sign_in(staffed, token).account.login == SAM
    with staffed.read() as session:
        stored = session.scalar(select(AccountRow.password_hash).filter_by(login=SAM))
        digest = session.scalar(select(SignInRow.digest))
    assert stored.startswith("$argon2id$v=19$m=65536,t=3,")
    assert passwords.matches(stored, PASSWORD)
    assert find_sign_in(staffed, digest) is None


def test_a_refusal_does_not_tell_which_accounts_exist_or_are_disabled(staffed, actor):
    wrong = str(refusal(staffed))
    set_disabled(staffed, actor, SAM, True)
    assert {str(refusal(staffed, login)) for login in (SAM, "nobody", "nul\0", "")} == {wrong}
    assert "disabled" in str(refusal(staffed, password=PASSWORD))


def test_what_ends_a_sign_in(staffed, actor):
    def disable_and_enable():
        set_disabled(staffed, actor, SAM, True)
        set_disabled(staffed, actor, SAM, False)

    one, other = token_for(staffed, SAM), token_for(staffed, SAM)
    sign_out(staffed, one)
    let_time_pass(staffed, timedelta(days=6, hours=23))
    assert (find_sign_in(staffed, one), bool(find_sign_in(staffed, other))) == (None, True)
    for end in (
        lambda: let_time_pass(staffed, timedelta(days=7)),
        disable_and_enable,
        lambda: reset_password(staffed, actor, SAM, NEW),
        lambda: remove_account(staffed, actor, SAM),
    ):
        token = token_for(staffed, SAM)
        assert find_sign_in(staffed, token)
        end()
        assert find_sign_in(staffed, token) is None


def test_changing_a_temporary_password_takes_the_present_one_and_ends_other_sign_ins(staffed, actor):
    reset_password(staffed, actor, SAM, PASSWORD, temporary=True)
    token, other = token_for(staffed, SAM), token_for(staffed, SAM)
    assert find_sign_in(staffed, token).must_choose_password
    for present, new, cause in [("wrong", NEW, "not right"), (PASSWORD, PASSWORD, "same as the present")]:
        with pytest.raises(RankdeskError, match=cause):
            change_password(staffed, token, present, new, HERE)
    renewed = change_password(staffed, token, PASSWORD, NEW, HERE)
    assert not find_sign_in(staffed, renewed).must_choose_password
    assert find_sign_in(staffed, token) is find_sign_in(staffed, other) is None
    assert sign_in(staffed, SAM, NEW.replace("é", "e\u0301"), HERE)


def test_five_guesses_block_one_address_for_a_quarter_of_an_hour_even_if_sent_together(staffed):
    with ThreadPoolExecutor(4) as pool:
        kinds = [type(error) for error in pool.map(lambda _: refusal(staffed), range(8))]
    assert (kinds.count(AccessError), kinds.count(ThrottledError)) == (5, 3)
    assert sign_in(staffed, SAM, PASSWORD, ELSEWHERE)
    let_time_pass(staffed, timedelta(minutes=14))
    assert str(refusal(staffed, password=PASSWORD)) == "Too many wrong passwords. Try again in 1 minute."
    let_time_pass(staffed, timedelta(minutes=1))
    assert sign_in(staffed, SAM, PASSWORD, HERE)


def test_guesses_from_many_addresses_block_a_login_until_an_admin_resets_it(staffed, actor):
    for number in range(throttle.MAX_PER_LOGIN):
        assert type(refusal(staffed, address=f"192.0.2.{number}")) is AccessError
    assert type(refusal(staffed, password=PASSWORD, address="192.0.2.200")) is ThrottledError
    reset_password(staffed, actor, SAM, NEW)
    assert sign_in(staffed, SAM, NEW, HERE)


def test_guesses_at_many_logins_block_a_whole_ipv6_network(staffed, monkeypatch):
    monkeypatch.setattr(throttle, "MAX_PER_NETWORK", 6)
    for number in range(6):
        assert type(refusal(staffed, f"person{number}", address=f"2001:db8::{number}")) is AccessError
    assert type(refusal(staffed, password=PASSWORD, address="2001:db8::ffff")) is ThrottledError
    assert sign_in(staffed, SAM, PASSWORD, "2001:db8:0:1::1")


def test_a_login_copied_with_invisible_characters_signs_in_and_counts_as_the_same_guess(staffed):
    copied = "\u200b " + SAM.replace("@", "\u2060@")
    assert find_sign_in(staffed, sign_in(staffed, copied, PASSWORD, HERE)).account.login == SAM
    for number in range(throttle.MAX_PER_PAIR):
        assert type(refusal(staffed, SAM + "\u2060" * number)) is AccessError
    assert type(refusal(staffed, copied, password=PASSWORD)) is ThrottledError
