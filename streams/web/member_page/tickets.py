"""Makes and reads the tickets that let a member in: one in a link, and then one in a cookie.

A ticket is encrypted, so a link does not tell whose it is. No service stores it.
"""

import time
from typing import Literal, NamedTuple, Self

from fastapi import Request

from streams.records.member import Member
from streams.settings import Settings
from streams.web.access import Access

HOME = "/mypage"
"""A member's own proxy sees this page too. By this path it is private, and gives no interest."""
ENTRANCE = f"{HOME}/open"
TICKET_PARAMETER = "ticket"

Carrier = Literal["link", "cookie"]


class Ticket(NamedTuple):
    """The right to act as one member, for a short time."""

    user_id: str
    expires_at: int
    known_revocation: float
    """The time of the member's last revocation of links when it was made, or 0."""
    version: str | None
    """The version of the terms that the portal has shown, if it named one."""

    @classmethod
    def issue(cls, user_id: str, member: Member, seconds: int, version: str | None) -> Self:
        return cls(user_id, int(time.time()) + seconds, max(0, member.links_revoked_at), version)

    @classmethod
    def read(cls, access: Access, carrier: Carrier, text: str) -> Self | None:
        """Return the ticket in a text, unless it has expired or was not written for `carrier`."""
        if (values := access.decrypt(f"ticket in a {carrier}", text)) is None:
            return None
        ticket = cls(*values)
        return ticket if ticket.expires_at > time.time() else None

    def written(self, access: Access, carrier: Carrier) -> str:
        return access.encrypt(f"ticket in a {carrier}", self)

    def is_revoked(self, member: Member) -> bool:
        """Tell whether the record has a revocation that the ticket's maker did not know.

        No two clocks are compared, so it does not matter which service's is ahead.
        """
        return member.links_revoked_at > self.known_revocation


def public_url(settings: Settings, request: Request) -> str:
    """Return the address at which members reach the service, without a slash at its end."""
    return (settings.web.public_url or str(request.base_url)).rstrip("/")
