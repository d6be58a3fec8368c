"""Who may do what: tokens, the browser's session, and viewers' links."""

import hmac
import json
import os
import secrets
import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Literal

from itsdangerous import Signer, base64_decode, base64_encode

from streams.errors import AshiatoError
from streams.records.digest import digest
from streams.settings import Settings

TokenRole = Literal["admin", "analyst", "ads", "ingest", "catalog"]
SESSION_SECONDS = 12 * 3600
LINK_SECONDS = 7 * 86400
_SETTINGS: dict[TokenRole, str] = {
    "admin": "token",
    "analyst": "analyst_token",
    "ads": "ads_token",
    "ingest": "ingest_token",
    "catalog": "catalog_token",
}


class Access:
    def __init__(self, settings: Settings) -> None:
        if secret := settings.web.secret:
            names = (*_SETTINGS, "signing")
            generated = {name: _derived(secret.get_secret_value(), name) for name in names}
        else:
            generated = _generated(settings.data_dir / "secrets.json")
        generated.setdefault("catalog", _derived(generated["signing"], "catalog"))
        given = {role: getattr(settings.web, name) for role, name in _SETTINGS.items()}
        self.tokens = {
            role: token.get_secret_value() if token else generated[role]
            for role, token in given.items()
        }
        if len(set(self.tokens.values())) < len(self.tokens):
            raise AshiatoError("two of the web tokens are the same: give each role its own")
        self._key = generated["signing"]
        self._logouts = settings.data_dir / "logouts"

    def role_of_token(self, token: str) -> TokenRole | None:
        given = token.strip().encode()
        found = (r for r, own in self.tokens.items() if hmac.compare_digest(own.encode(), given))
        return next(found, None)

    def session(self, role: TokenRole) -> str:
        """It is signed with the role's token too, so a new token ends all its sessions."""
        return _sign(self._key + self.tokens[role], secrets.token_hex(8), SESSION_SECONDS)

    def role_of_session(self, cookie: str) -> TokenRole | None:
        found = (role for role, token in self.tokens.items() if _verify(self._key + token, cookie))
        return None if self._logout(cookie).exists() else next(found, None)

    def end_session(self, cookie: str) -> None:
        """An empty file says so to every process, until the session would have expired."""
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
        """For a form to send back. No other site, and no other session, can make it."""
        return _derived(self._key, json.dumps([cookie, purpose, *parts]))

    def link(self, user_id: str) -> str:
        return _sign(self._key, user_id, LINK_SECONDS)

    def user_of_link(self, link: str) -> str | None:
        return _verify(self._key, link)


def _derived(secret: str, purpose: str) -> str:
    return hmac.digest(secret.encode(), f"ashiato {purpose}".encode(), sha256).hex()[:48]


def _sign(key: str, subject: str, seconds: int) -> str:
    return _signed(key, f"{base64_encode(subject).decode()}.{int(time.time()) + seconds}")


def _verify(key: str, signed: str) -> str | None:
    """`Signer.unsign` would take other spellings of the signature, which a logout does not end."""
    claim = signed.rpartition(".")[0]
    if not hmac.compare_digest(_signed(key, claim).encode(), signed.encode()):
        return None
    subject, _, expires = claim.partition(".")
    return base64_decode(subject).decode() if int(expires) > time.time() else None


def _signed(key: str, claim: str) -> str:
    return Signer(key, key_derivation="none", digest_method=sha256).sign(claim).decode()


def _generated(path: Path) -> dict[str, str]:
    """Made once, readable by its owner alone. If two processes race, both take the first's."""
    names = ["admin", "analyst", "ads", "ingest", "signing"]
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        (draft := path.with_suffix(f".{os.getpid()}")).touch(mode=0o600)
        draft.write_text(json.dumps({name: secrets.token_hex(24) for name in names}, indent=2))
        with suppress(FileExistsError):
            path.hardlink_to(draft)
        draft.unlink()
    with suppress(ValueError, KeyError, TypeError):
        saved = json.loads(path.read_bytes())
        if all(isinstance(saved[name], str) and saved[name] for name in names):
            return dict(saved)
    raise AshiatoError(f"{path} is damaged: delete it, and new tokens will be made")
