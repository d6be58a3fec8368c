"""Puts the routes of the member's page together."""

from fastapi import APIRouter

from streams.web.member_page import actions, entrance, pages

router = APIRouter()
for part in (entrance, pages, actions):
    router.include_router(part.router)
