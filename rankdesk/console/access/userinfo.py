"""Asking the provider's UserInfo endpoint for the claims that its ID token leaves out, as Okta's does."""

import logging
from typing import Any

from authlib.integrations import starlette_client
from starlette.requests import Request

from rankdesk.accounts.identities import USERINFO_FAILED, is_complete, with_userinfo

log = logging.getLogger(__name__)


class UserInfoClient(starlette_client.StarletteOAuth2App):
    """Authlib's client, which completes the claims during the callback, so that no access token is kept."""

    async def authorize_access_token(self, request: Request, **options: Any) -> Any:
        token = await super().authorize_access_token(request, **options)
        claims = token.get("userinfo")  # Authlib's name for the ID token's checked claims
        if claims and not is_complete(claims) and "userinfo_endpoint" in await self.load_server_metadata():
            try:
                token["userinfo"] = with_userinfo(claims, await self.userinfo(token=token))
            except Exception as error:  # its HTTP library, and so the type, depends on what is installed
                cause = str(error).partition("\n")[0] or type(error).__name__
                log.warning("The identity provider's UserInfo endpoint failed: %s", cause)
                token["userinfo"] = {**claims, USERINFO_FAILED: True}
        return token


def use_userinfo() -> None:
    """Have `st.login` use `UserInfoClient`. It has no hook, but derives its own class from this name."""
    starlette_client.StarletteOAuth2App = UserInfoClient  # type: ignore[misc]
