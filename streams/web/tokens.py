"""Finds the web service's tokens and signing key, which are given, derived or generated.

A service with `web.only_current` runs on an ad server's host. It gets a secret of its own, which
holds the two tokens that it takes and nothing from which another could be made.
"""

import hmac
import json
import os
import secrets
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Literal, NamedTuple

from itsdangerous import BadData, base64_decode, base64_encode

from streams.errors import AshiatoError
from streams.settings import Settings, WebSettings

TokenRole = Literal["admin", "analyst", "ads", "ingest", "catalog", "metrics", "portal"]

_SETTING_OF_ROLE: dict[TokenRole, str] = {
    "admin": "token",
    "analyst": "analyst_token",
    "ads": "ads_token",
    "ingest": "ingest_token",
    "catalog": "catalog_token",
    "metrics": "metrics_token",
    "portal": "portal_token",
}
_LOOKUP_ROLES: tuple[TokenRole, ...] = ("ads", "metrics")
_LOOKUP_SECRET_PREFIX = "ashiato-lookup-secret."
_SIGNING = "signing"
# `secrets.json` has these. The other tokens are derived from its signing key.
_GENERATED_NAMES = ("admin", "analyst", "ads", "ingest", _SIGNING)


class Keys(NamedTuple):
    """The secrets that one web service goes by."""

    tokens: dict[TokenRole, str]
    signing_key: str
    """It signs sessions and links."""


def load_keys(settings: Settings) -> Keys:
    """Return the keys that a service with these settings takes. Raises AshiatoError."""
    web = settings.web
    secret = web.secret.get_secret_value() if web.secret else ""
    _check_kind_of_service(web, secret)
    roles = _LOOKUP_ROLES if web.only_current else tuple(_SETTING_OF_ROLE)
    if not secret:
        defaults = _generated(settings.data_dir / "secrets.json")
    elif web.only_current:
        defaults = _tokens_in(secret)
    else:
        defaults = {name: derive(secret, name) for name in (*roles, _SIGNING)}
    tokens = {}
    for role in roles:
        given = getattr(web, _SETTING_OF_ROLE[role])
        tokens[role] = given.get_secret_value() if given else defaults[role]
    if len(set(tokens.values())) < len(tokens):
        raise AshiatoError("two of the web tokens are the same: give each role its own")
    # An `only_current` service has no sessions or links, so it gets a key that nobody knows.
    return Keys(tokens, secrets.token_hex(24) if web.only_current else defaults[_SIGNING])


def lookup_secret(keys: Keys) -> str:
    """Return the `web.secret` for `only_current` services that take the same tokens as `keys`."""
    encoded = (base64_encode(keys.tokens[role]).decode() for role in _LOOKUP_ROLES)
    return _LOOKUP_SECRET_PREFIX + ".".join(encoded)


def derive(secret: str, purpose: str) -> str:
    """Return a key for one purpose, which tells nothing of the secret or of its other keys."""
    return hmac.digest(secret.encode(), f"ashiato {purpose}".encode(), sha256).hex()[:48]


def _check_kind_of_service(web: WebSettings, secret: str) -> None:
    """Refuse a secret or a token that belongs to the other kind of service."""
    is_lookup_secret = secret.startswith(_LOOKUP_SECRET_PREFIX)
    if not web.only_current:
        if is_lookup_secret:
            raise AshiatoError(
                "this web.secret is that of an only_current service, and has only the ads and "
                "metrics tokens: set web.only_current=true"
            )
        return
    if secret and not is_lookup_secret:
        raise AshiatoError(
            "an only_current service needs a web.secret of its own, since the admin's token can be "
            "made from this one: run `ashiato token lookup-secret` where the dashboard runs, and "
            "set web.secret here to what it prints"
        )
    for role, name in _SETTING_OF_ROLE.items():
        if role not in _LOOKUP_ROLES and getattr(web, name):
            raise AshiatoError(
                f"an only_current service takes only the ads and metrics tokens: remove web.{name} "
                "from this host"
            )


def _tokens_in(secret: str) -> dict[str, str]:
    """Return the tokens that `lookup_secret` has put into a secret."""
    parts = secret.removeprefix(_LOOKUP_SECRET_PREFIX).split(".")
    with suppress(BadData, ValueError):
        tokens = [base64_decode(part).decode() for part in parts]
        if all(tokens):
            return dict(zip(_LOOKUP_ROLES, tokens, strict=True))
    raise AshiatoError("web.secret is damaged: copy it again from `ashiato token lookup-secret`")


def _generated(path: Path) -> dict[str, str]:
    """Read the file of generated keys, and make it first if there is none.

    Only its owner can read it. If two processes race, both take the first one's file.
    """
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        (draft := path.with_suffix(f".{os.getpid()}")).touch(mode=0o600)
        new_keys = {name: secrets.token_hex(24) for name in _GENERATED_NAMES}
        draft.write_text(json.dumps(new_keys, indent=2))
        with suppress(FileExistsError):
            path.hardlink_to(draft)
        draft.unlink()
    with suppress(ValueError, KeyError, TypeError):
        saved = json.loads(path.read_bytes())
        if all(isinstance(saved[name], str) and saved[name] for name in _GENERATED_NAMES):
            return {role: derive(saved[_SIGNING], role) for role in _SETTING_OF_ROLE} | dict(saved)
    raise AshiatoError(f"{path} is damaged: delete it, and new tokens will be made")
