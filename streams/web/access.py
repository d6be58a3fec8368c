"""Decides who may do what, by tokens, the browser's session, and links to users' own pages."""

import hmac
import json
import secrets
import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import orjson
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from itsdangerous import Signer, base64_decode, base64_encode

from streams.records.digest import digest
from streams.settings import Settings
from streams.web.tokens import TokenRole, derive, load_keys

SESSION_SECONDS = 12 * 3600
LINK_SECONDS = 7 * 86400


class Access:
    """A service's tokens, and the key with which it signs sessions, forms and links."""

    def __init__(self, settings: Settings) -> None:
        self.tokens, self._key = load_keys(settings)
        self._cipher = AESSIV(sha256(derive(self._key, "encryption").encode()).digest())
        self._logouts = settings.data_dir / "logouts"

    def role_of_token(self, token: str) -> TokenRole | None:
        given = token.strip().encode()
        roles = (r for r, key in self.tokens.items() if hmac.compare_digest(key.encode(), given))
        return next(roles, None)

    def session(self, role: TokenRole) -> str:
        """Return the cookie of a new session.

        It is signed with the role's token too, so a new token ends all of that role's sessions.
        """
        return _sign(self._key + self.tokens[role], secrets.token_hex(8), SESSION_SECONDS)

    def role_of_session(self, cookie: str) -> TokenRole | None:
        roles = (role for role, token in self.tokens.items() if _verify(self._key + token, cookie))
        return None if self._logout(cookie).exists() else next(roles, None)

    def end_session(self, cookie: str) -> None:
        """End a session for every process that has this `data_dir`.

        An empty file records that, until the session would have expired.
        """
        if self.role_of_session(cookie) is None:
            return
        self._logouts.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._logout(cookie).touch(mode=0o600)
        for logout in self._logouts.iterdir():
            with suppress(FileNotFoundError):
                if logout.stat().st_mtime < time.time() - SESSION_SECONDS:
                    logout.unlink()

    def _logout(self, cookie: str) -> Path:
        return self._logouts / digest(cookie)

    def seal(self, cookie: str, purpose: str, *parts: str) -> str:
        """Return a signature for a form to send back, which no other site or session can make."""
        return derive(self._key, json.dumps([cookie, purpose, *parts]))

    def encrypt(self, purpose: str, values: tuple[object, ...]) -> str:
        """Return values as a text that only services with this key can read or make.

        It is hexadecimal, since chat apps cut punctuation off the end of an address.
        """
        return self._cipher.encrypt(orjson.dumps(list(values)), [purpose.encode()]).hex()

    def decrypt(self, purpose: str, text: str) -> list[Any] | None:
        """Return the values that `encrypt` was given for this purpose, or None for another text."""
        try:
            return list(orjson.loads(self._cipher.decrypt(bytes.fromhex(text), [purpose.encode()])))
        except (InvalidTag, ValueError):
            return None

    def link(self, user_id: str) -> str:
        """Return the signed part of the address of the page that only shows a user's interests."""
        return _sign(self._key, user_id, LINK_SECONDS)

    def user_of_link(self, link: str) -> str | None:
        return _verify(self._key, link)


def _sign(key: str, subject: str, seconds: int) -> str:
    return _signed(key, f"{base64_encode(subject).decode()}.{int(time.time()) + seconds}")


def _verify(key: str, signed: str) -> str | None:
    """Return the subject that `_sign` signed, unless the signature is wrong or has expired.

    `Signer.unsign` would take other spellings of the signature, which a logout does not end.
    """
    claim = signed.rpartition(".")[0]
    if not hmac.compare_digest(_signed(key, claim).encode(), signed.encode()):
        return None
    subject, _, expires = claim.partition(".")
    return base64_decode(subject).decode() if int(expires) > time.time() else None


def _signed(key: str, claim: str) -> str:
    return Signer(key, key_derivation="none", digest_method=sha256).sign(claim).decode()
