"""The OAuth client for the identity provider, which reports failures and fetches claims a token lacks."""

import logging
from typing import Any

from authlib.integrations import starlette_client
from authlib.integrations.base_client import MismatchingStateError
from starlette.requests import Request
from starlette.responses import RedirectResponse

from rankdesk.admin.accounts.identities import (
    EXCHANGE_FAILED,
    USED_CLAIMS,
    USERINFO_FAILED,
    has_email_claims,
    with_userinfo,
)
from rankdesk.console.access.single_sign_on import FINISH, PROVIDER_UNREACHABLE

log = logging.getLogger(__name__)


class UserInfoClient(starlette_client.StarletteOAuth2App):
    """Authlib's client, which completes the claims during the callback, so that no access token is kept.

    Streamlit answers a failure with a bare error page, or as if the person had cancelled, so each is caught
    here. The types of the errors depend on which HTTP library is installed.
    """

    async def authorize_redirect(self, request: Request, redirect_uri: Any = None, **options: Any) -> Any:
        try:
            return await super().authorize_redirect(request, redirect_uri, **options)
        except Exception as error:
            _log_failure("discovery document", error)
            return RedirectResponse(f"{FINISH}?{PROVIDER_UNREACHABLE}=1", 303)

    async def authorize_access_token(self, request: Request, **options: Any) -> Any:
        try:
            token = await super().authorize_access_token(request, **options)
        except MismatchingStateError:  # an old callback, opened again
            return {}
        except Exception as error:
            _log_failure("token", error)
            return {"userinfo": {EXCHANGE_FAILED: True}}
        claims = token.get("userinfo") or {}  # Authlib's name for the ID token's checked claims
        if (
            claims
            and not has_email_claims(claims)
            and "userinfo_endpoint" in await self.load_server_metadata()
        ):
            try:
                claims = with_userinfo(claims, await self.userinfo(token=token))
            except Exception as error:
                _log_failure("UserInfo endpoint", error)
                claims = {**claims, USERINFO_FAILED: True}
        # Streamlit puts all of this in cookies. Tokens and lists of groups would overflow a proxy's buffer.
        return {"userinfo": {name: claims[name] for name in USED_CLAIMS if name in claims}}


def _log_failure(step: str, error: Exception) -> None:
    cause = str(error).partition("\n")[0] or type(error).__name__
    log.warning("The identity provider's %s failed: %s", step, cause)
