import pytest

from edge.web.access import FREE_TRIES, MAX_WAIT_S, AccessControl, Refusal, Tokens


@pytest.mark.parametrize("host", ["127.0.0.1:8080", "192.168.4.1", "[::1]:80", "LocalHost:1", "Chair.local.:8080"])
def test_addresses_and_own_names_are_known(host):
    assert AccessControl(None, ["chair.LOCAL"]).knows(host)


@pytest.mark.parametrize(
    "host",
    ["", "other.test", "127.0.0.1.other.test", "localhost.other.test:80", "localhost, other.test", "a@127.0.0.1"],
)
def test_other_names_are_not(host):
    assert not AccessControl(None, ["chair.local"]).knows(host)


def test_only_the_very_same_host_and_port_is_the_own_origin():
    assert AccessControl.is_own("http://chair.local:8080", "Chair.local:8080")
    for origin in ("", "null", "http://chair.local", "http://chair.local:80801", "http://other.test:8080"):
        assert not AccessControl.is_own(origin, "chair.local:8080")


def test_the_password_admits_with_stray_spaces_and_nothing_else_does():
    access = AccessControl("pässword-1")
    assert access.admit(" pässword-1 ", "a", 0) is None
    assert access.admit("pässword-", "a", 0) == Refusal(wrong=True, wait=0)
    assert all(access.admit("", "a", 0).wait == 0 for _ in range(10))
    assert access.admit("pässword-1", "a", 0) is None


def test_guessing_slows_down_for_that_address_alone():
    access = AccessControl("password-1")
    assert [access.admit("guess", "a", 0).wait for _ in range(FREE_TRIES)] == [0, 0, 2]
    assert access.admit("password-1", "a", 1) == access.admit("guess", "a", 1) == Refusal(wrong=False, wait=1)
    assert access.admit("password-1", "b", 1) is None
    assert [access.admit("guess", "a", 100 * n).wait for n in range(1, 8)] == [4, 8, 16, 32, 60, 60, 60]
    assert access.admit("password-1", "a", 700 + MAX_WAIT_S) is None


def test_changing_address_does_not_buy_guesses_without_end():
    access = AccessControl("password-1")
    for address in range(500):
        access.admit("guess", str(address), 0)
    assert access.admit("password-1", "new", 0).wait == 2
    assert access.admit("password-1", "new", 2) is None


def test_a_token_lasts_while_it_is_used_and_the_idlest_makes_room():
    tokens = Tokens(10)
    used, idle, revoked = (tokens.issue(name, 0) for name in ("used", "idle", "revoked"))
    tokens.revoke(revoked)
    assert [tokens.use(token, 9) for token in (used, revoked, "")] == ["used", None, None]
    assert [tokens.use(token, 18) for token in (used, idle)] == ["used", None]
    first = tokens.issue("first", 18)
    for _ in range(200):
        tokens.issue("later", 18)
        assert tokens.use(used, 18)
    assert tokens.use(first, 18) is None
