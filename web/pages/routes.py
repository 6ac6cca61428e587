"""The pages' files, which hold no data and need no key, and the data behind them."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.responses import FileResponse
from pydantic import BaseModel

from ...core.records import Json, Segment
from ..access import KEYED
from ..languages import read_language
from .explanations import describe_language, explain_flags, explain_sentence
from .reviewing import Reviews, Submission
from .standing import Filters

_STATIC = Path(__file__).with_name("static")
# Windows may know `.js` as plain text, and browsers refuse to run that as a module.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_PAGES = {"translate.html": "/", "review.html": "/review"}

_data = APIRouter(prefix="/api", dependencies=[KEYED])


def add_pages(app: FastAPI) -> None:
    app.state.reviews = Reviews(app.state.service.settings)
    app.include_router(_data)
    for file in _STATIC.iterdir():
        if file.suffix in _TYPES:
            _add_file(app, _PAGES.get(file.name, f"/static/{file.name}"), file)


def _add_file(app: FastAPI, address: str, file: Path) -> None:
    app.add_route(address, lambda _: FileResponse(file, media_type=_TYPES[file.suffix]))


async def _reviews(request: Request) -> Reviews:
    return request.app.state.reviews


_Reviews = Annotated[Reviews, Depends(_reviews)]


class _Save(BaseModel):
    decisions: list[Submission]
    shown: list[str] = []


class _Undo(BaseModel):
    token: str
    shown: list[str] = []


class _Explain(BaseModel):
    source: str
    target: str
    flags: list[str]
    segments: list[Segment]


@_data.get("/review")
def subjects(reviews: _Reviews) -> list[Json]:
    return reviews.subjects.choices()


@_data.get("/review/{subject}")
def segments(subject: str, filters: Annotated[Filters, Depends()], reviews: _Reviews) -> Json:
    return reviews.page(subject, filters)


@_data.post("/review/{subject}")
def save(subject: str, asked: _Save, reviews: _Reviews) -> Json:
    return reviews.save(subject, asked.decisions, asked.shown)


@_data.post("/review/{subject}/undo")
def undo(subject: str, asked: _Undo, reviews: _Reviews) -> Json:
    return reviews.undo(subject, asked.token, asked.shown)


@_data.post("/explain")
def explain(asked: _Explain) -> Json:
    """The flags and some segments of a reply of `/translate`, in plain words."""
    explained = [
        {
            "flags": explain_flags(segment.flags),
            "sentences": [explain_sentence(one.to_json()) for one in segment.sentences],
        }
        for segment in asked.segments
    ]
    return {
        "from": describe_language(read_language(asked.source).code),
        "to": describe_language(read_language(asked.target).code),
        "flags": explain_flags(asked.flags),
        "segments": explained,
    }
