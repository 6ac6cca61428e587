"""LibreTranslate's API. Replies also carry `flags` and `confidence`, and on request `segments`."""

import secrets
from functools import partial
from pathlib import PureWindowsPath
from typing import Literal
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.datastructures import UploadFile

from ..core.errors import InputError
from ..core.languages import ENGLISH
from ..core.records import Json, Segment
from ..formats import SUFFIXES
from ..storage.written_files import printable
from . import limits
from .access import Served, keyed_fields, while_connected
from .documents import Translated
from .languages import AUTO, Detected, Language, public_code, public_name, read_language

router = APIRouter()
_keyed_fields = partial(keyed_fields, key="api_key", missing_status=400)


class _Texts(BaseModel):
    q: str | list[str]

    @property
    def texts(self) -> list[str]:
        if not self.q:
            raise InputError("`q` is empty. Send the text in it.")
        return [self.q] if isinstance(self.q, str) else self.q


class _Direction(BaseModel):
    source: str
    target: str
    details: bool = False

    @property
    def languages(self) -> tuple[Language | None, Language]:
        source = None if self.source.lower() == AUTO else read_language(self.source)
        return source, read_language(self.target)


class _Translate(_Direction, _Texts):
    format: Literal["text", "html", ""] = "text"
    alternatives: int = Field(0, ge=0)


@router.post("/translate")
async def translate(request: Request, service: Served) -> Response:
    asked = _Translate.model_validate(await _keyed_fields(request))
    markup = "html" if asked.format == "html" else ""
    with while_connected(request):
        results = await service.translate(asked.texts, markup, *asked.languages)
    replies = [{"translatedText": one.text} | _about(one, asked) for one in results]
    if asked.alternatives:
        for reply, one in zip(replies, results, strict=True):
            is_plain = not markup and len(one.segments) == 1
            others = _alternatives(one.segments[0]) if is_plain else []
            reply["alternatives"] = others[: asked.alternatives]
    if isinstance(asked.q, str):
        return JSONResponse(replies[0])
    return JSONResponse({name: [reply[name] for reply in replies] for name in replies[0]})


def _about(result: Translated, asked: _Direction) -> Json:
    about: Json = {"flags": result.flags, "confidence": result.confidence}
    if asked.source.lower() == AUTO:
        about["detectedLanguage"] = _detection(result.source)
    if asked.details:
        about["segments"] = [segment.to_json() for segment in result.segments]
    return about


def _detection(detected: Detected) -> Json:
    return {"confidence": round(100 * detected.probability), "language": public_code(detected.code)}


def _alternatives(segment: Segment) -> list[str]:
    """The translation with one sentence replaced by a candidate that lost, and has no flag."""
    whole = segment.translation
    others = (
        whole.replace(sentence.translation, candidate.text)
        for sentence in segment.sentences
        if whole.count(sentence.translation) == 1
        for candidate in sentence.candidates
        if not candidate.flags
    )
    return [text for text in dict.fromkeys(others) if text != whole]


@router.post("/detect")
async def detect(request: Request, service: Served) -> Response:
    detected = await service.detect(_Texts.model_validate(await _keyed_fields(request)).texts)
    # Clients read the first entry without looking, so there always is one.
    return JSONResponse([_detection(detected or Detected(ENGLISH, 0.0))])


@router.post("/translate_file")
async def translate_file(request: Request, service: Served) -> Response:
    try:
        fields = await _keyed_fields(request)
        asked, upload = _Direction.model_validate(fields), fields.get("file")
        if not isinstance(upload, UploadFile) or not upload.filename:
            raise InputError("The request lacks `file`. Send it as multipart form data.")
        content = await upload.read()
    finally:
        await request.close()
    path = PureWindowsPath(printable(upload.filename))  # It knows both kinds of slash.
    source, target = asked.languages
    with while_connected(request):
        result = await service.translate_file(path.name, content, source, target)
    service.downloads[token := secrets.token_urlsafe(24)] = result.content
    suffix = ".po" if path.suffix.lower() == ".pot" else path.suffix
    name = quote(f"{path.stem}.{target.spelling}{suffix}")
    address = f"{request.base_url}download_file/{token}/{name}"
    return JSONResponse({"translatedFileUrl": address} | _about(result, asked))


@router.get("/download_file/{token}/{name}")
async def download_file(token: str, name: str, service: Served) -> Response:
    """Clients send no key here, so the token is the secret."""
    if (content := service.downloads.get(token)) is None:
        raise HTTPException(404, "This download has expired. Translate the file again.")
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}"}
    return Response(content, headers=headers, media_type="application/octet-stream")


@router.get("/languages")
def languages(service: Served) -> Response:
    directions = service.directions
    known = set(directions).union(*directions.values())
    spellings = {code: {public_code(code): public_name(code)} for code in known}
    spellings.get("por_Latn", {})["pt-BR"] = "Portuguese (Brazil)"
    entries = [
        {
            "code": spelling,
            "name": name,
            "targets": [one for target in directions.get(code, []) for one in spellings[target]],
        }
        for code in known
        for spelling, name in spellings[code].items()
    ]
    return JSONResponse(sorted(entries, key=lambda entry: entry["name"]))


@router.get("/frontend/settings")
async def frontend_settings(service: Served) -> Json:
    targets = set().union(*service.directions.values())
    target = ENGLISH if ENGLISH in targets else min(targets)
    return {
        "charLimit": limits.TEXT_CHARACTERS,
        "frontendTimeout": 500,
        "apiKeys": service.key is not None,
        "keyRequired": service.key is not None,
        "suggestions": False,
        "filesTranslation": True,
        "supportedFilesFormat": SUFFIXES,
        "language": {
            "source": {"code": AUTO, "name": "Detect the language"},
            "target": {"code": public_code(target), "name": public_name(target)},
        },
    }


@router.post("/suggest")
async def suggest() -> None:
    raise HTTPException(403, "Suggestions are off. Correct translations on the review page.")


@router.get("/health")
async def health() -> Json:
    return {"status": "ok"}
