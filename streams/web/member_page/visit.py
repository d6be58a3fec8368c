"""Checks that a request comes from a member, and draws their pages in their language."""

from dataclasses import dataclass
from hmac import compare_digest
from typing import Annotated, Any, Literal, NamedTuple

from fastapi import Depends, Request, Response
from fastapi.responses import RedirectResponse
from starlette.exceptions import HTTPException

from streams.records.member import Member
from streams.records.member_changes import Grant, MemberErased, Purpose
from streams.web.dashboard.rendering import View, link
from streams.web.member_page.tickets import HOME, Ticket, public_url
from streams.web.members import member_of
from streams.web.state import Refusal, State, read_form

VISIT_COOKIE = "ashiato_member"
_NOTICE_COOKIE = "ashiato_notice"
# A notice waits this long for the page that shows it.
_NOTICE_SECONDS = 60
# The longest form has a label of 200 characters, each of which may take 12 bytes.
_MAX_FORM_BYTES = 4096
_OWN_TEXTS = "my_"


class Notice(NamedTuple):
    """What the next page says of an action."""

    text: str
    """The name of the text, without its prefix."""
    subject: str = ""
    """The label of the interest or the id of the category that it is about, if any."""


class Screen:
    """One request to the member's page, whoever made it: its language, its forms and cookies."""

    def __init__(self, request: Request) -> None:
        self.request, self.view = request, View(request)
        self.state: State = self.view.state
        wanted = request.query_params.get("lang")
        self._chosen_language = wanted if wanted in ("en", "ja") else None
        self.view.language = self._chosen_language or self.view.language

    def address(self, path: str = "") -> str:
        """Return the address of a path below the member's page, in the language that they chose."""
        return link(HOME + path, lang=self._chosen_language)

    def render(self, template: str, status: int = 200, /, **values: Any) -> Response:
        values = {"visit": None, "notice": None, "at": self.address, **values}
        return self.view.render(f"member/{template}", status, **values)

    def redirect(self, path: str = "") -> Response:
        return RedirectResponse(self.address(path), 303)

    def set_cookie(
        self,
        response: Response,
        name: str,
        value: str,
        seconds: int | None,
        same_site: Literal["strict", "lax"] = "strict",
    ) -> None:
        """Set a cookie for these pages alone. Without `seconds`, it ends with the browser."""
        is_https = public_url(self.state.settings, self.request).startswith("https:")
        response.set_cookie(
            name, value, seconds, path=HOME, secure=is_https, httponly=True, samesite=same_site
        )

    def seal(self, cookie: str) -> str:
        """Return what a form must send back, to show that this browser got it from this site."""
        return self.state.access.seal(cookie, "member's form")

    async def sealed_form(self, cookie: str) -> dict[str, str] | None:
        """Return the fields of the posted form, or None unless our own page has sent it.

        A browser's `Origin` is of no use here, since it is null for a page that sends no referrer.
        """
        form = await read_form(self.request, _MAX_FORM_BYTES)
        is_ours = self.request.headers.get("sec-fetch-site", "same-origin") == "same-origin"
        is_sealed = compare_digest(self.seal(cookie).encode(), form.get("seal", "").encode())
        return form if cookie and is_ours and is_sealed else None


TheScreen = Annotated[Screen, Depends()]


@dataclass(frozen=True)
class Visit:
    """One request of a member who has opened their link."""

    screen: Screen
    cookie: str
    ticket: Ticket
    member: Member
    form: dict[str, str]
    """The fields of a POST."""

    @property
    def state(self) -> State:
        return self.screen.state

    @property
    def user_id(self) -> str:
        return self.ticket.user_id

    @property
    def purposes(self) -> list[Purpose]:
        return self.member.purposes(self.state.shared.privacy.require_consent)

    @property
    def version(self) -> str | None:
        """The version of the terms under which a purpose would be turned on."""
        return self.ticket.version or self.member.version

    @property
    def may_turn_on(self) -> bool:
        """Whether a purpose may be turned on. Where consent is required, it needs some terms."""
        has_terms = bool(self.version or self.member.of_kind(Grant))
        return has_terms or not self.state.shared.privacy.require_consent

    def render(self, template: str, /, **values: Any) -> Response:
        """Draw a page, with the notice of the action that led to it."""
        screen = self.screen
        waiting = screen.request.cookies.get(_NOTICE_COOKIE, "")
        fields = self.state.access.decrypt(f"notice for {self.cookie}", waiting)
        notice, seal = fields and Notice(*fields), screen.seal(self.cookie)
        response = screen.render(template, visit=self, notice=notice, seal=seal, **values)
        if waiting:
            screen.set_cookie(response, _NOTICE_COOKIE, "", 0)
        return response

    def lead_to(self, path: str, notice: Notice) -> Response:
        """Lead on to a page that shows a notice. That goes in a cookie, so that no log has it."""
        response = self.screen.redirect(path)
        written = self.state.access.encrypt(f"notice for {self.cookie}", notice)
        self.screen.set_cookie(response, _NOTICE_COOKIE, written, _NOTICE_SECONDS)
        return response


async def _visit(screen: TheScreen) -> Visit:
    """Refuse a request without a cookie that holds now, and a POST that is not our own form's."""
    state, request = screen.state, screen.request
    cookie = request.cookies.get(VISIT_COOKIE, "")
    if (ticket := Ticket.read(state.access, "cookie", cookie)) is None:
        raise screen.view.refusal(403, "my_visit_over")
    member = await member_of(state, ticket.user_id)
    if ticket.is_revoked(member) and not _repeats_leaving(request, member):
        raise screen.view.refusal(403, "my_visit_over")
    if not state.connection.has_read_installation:  # The page would state the wrong settings.
        raise screen.view.refusal(503, "my_unavailable")
    form = await screen.sealed_form(cookie) if request.method == "POST" else {}
    if form is None:
        raise screen.view.refusal(403, "my_bad_form")
    return Visit(screen, cookie, ticket, member, form)


def _repeats_leaving(request: Request, member: Member) -> bool:
    """Tell whether a member asks again for the erasure that has ended their visit.

    It may have failed half-way, or they may have pressed the button twice.
    """
    erased_at = [each.at for each in member.of_kind(MemberErased)]
    has_left = member.links_revoked_at in erased_at and not member.purposes()
    return has_left and (request.method, request.url.path) == ("POST", f"{HOME}/leave")


TheVisit = Annotated[Visit, Depends(_visit)]


def is_for_member(request: Request) -> bool:
    return f"{request.url.path}/".startswith(f"{HOME}/")


def refusal_page(request: Request, error: HTTPException) -> Response:
    """Answer a refused request in a member's words, without the causes that operators get."""
    if isinstance(error, Refusal) and error.text.startswith(_OWN_TEXTS):
        text = error.text
    elif error.status_code < 500:
        text = "my_bad_form" if request.method == "POST" else "my_no_such_page"
    else:
        text = "my_unconfirmed" if request.method == "POST" else "my_unavailable"
    response = Screen(request).render("message", error.status_code, text=text)
    response.headers.update(error.headers or {})
    return response
