"""Single sign-on (OpenID Connect) through `st.login`, which ends in an ordinary Rankdesk sign-in.

A route gives the browser a key in a cookie. The script calls `st.login`, and on the way back turns the
provider's claims into a ticket. A second route exchanges key and ticket for a sign-in, because only a route
can set a cookie.
"""

import json
import secrets
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote, urlencode

import streamlit as st

from rankdesk.admin.accounts.identities import issue_ticket
from rankdesk.console.access import paths
from rankdesk.console.session import current_desk
from rankdesk.console.streamlit_internals.routes import OAUTH_CALLBACK
from rankdesk.console.streamlit_internals.server import login_secrets
from rankdesk.console.widgets.text import plain
from rankdesk.core.errors import AccessError
from rankdesk.core.settings import Settings

KEY_COOKIE, NEXT_COOKIE = "rankdesk_single_sign_on", "rankdesk_next"
START, FINISH = f"{paths.SIGN_IN}/start", f"{paths.SIGN_IN}/finish"
PROVIDER_PARAMETER = "sign_in_with"
PROVIDER_UNREACHABLE = "unreachable"  # a query parameter of `FINISH`, when the provider did not answer
DEFAULT_PROVIDER = "default"  # Streamlit's name for a provider that has none


def auth_secrets(settings: Settings) -> dict[str, Any] | None:
    """Return Streamlit's `[auth]` secrets for the provider in our settings, or None if there is none."""
    if not (settings.oidc_issuer and settings.oidc_client_secret):
        return None
    issuer = str(settings.oidc_issuer).rstrip("/")
    return {
        "auth": {
            "redirect_uri": f"{settings.public_origin}{OAUTH_CALLBACK}",
            "cookie_secret": secrets.token_urlsafe(),  # what it signs is needed for seconds only
            "client_id": settings.oidc_client_id,
            "client_secret": settings.oidc_client_secret.get_secret_value(),
            "server_metadata_url": f"{issuer}/.well-known/openid-configuration",
        }
    }


def providers() -> dict[str, str]:
    """Return the label of each configured provider's button, by the provider's name."""
    auth = login_secrets()
    names = [
        name for name, section in auth.items() if isinstance(section, Mapping) and "client_id" in section
    ]
    return ({DEFAULT_PROVIDER: "single sign-on"} if "client_id" in auth else {}) | {
        name: name.title() for name in names
    }


def is_under_way(cookies: Mapping[str, str]) -> bool:
    """Return whether this browser has started single sign-on and not yet finished it."""
    return bool(cookies.get(KEY_COOKIE) and providers())


def next_address(cookies: Mapping[str, str]) -> str:
    """Return the address that the person was going to when they were asked to sign in."""
    return paths.safe_redirect_target(unquote(cookies.get(NEXT_COOKIE, "")))


def continue_sign_on() -> None:
    """Take the next step of single sign-on. The script runs only this for someone who is not signed in.

    It sends them to the provider or, once they are back, to `FINISH`.
    """
    provider = st.query_params.get(PROVIDER_PARAMETER)
    if not is_under_way(st.context.cookies):
        raise AccessError("You are not signed in. Reload the page to sign in.")
    if provider in providers():
        st.login(None if provider == DEFAULT_PROVIDER else provider)
    elif not st.user.get("is_logged_in"):
        _redirect(FINISH)
    else:
        try:
            ticket = issue_ticket(current_desk(), st.user.to_dict(), st.context.cookies[KEY_COOKIE])
        except AccessError as error:
            _show_refusal(error)
        else:
            _redirect(f"{FINISH}?{urlencode({'ticket': ticket})}")


def _redirect(address: str) -> None:
    st.html(f"<script>location.replace({json.dumps(address)})</script>", unsafe_allow_javascript=True)


def _show_refusal(error: AccessError) -> None:
    st.space("xlarge")
    with st.container(horizontal_alignment="center"), st.container(width=400, border=True):
        st.subheader("You could not be signed in", anchor=False)
        st.error(plain(error), icon=":material/error:")
        back = paths.with_next(paths.SIGN_IN, next_address(st.context.cookies))
        st.html(f'<a class="menu-item" href="{back}">Back to signing in</a>')
