"""DeepL's API. Each translation also carries `flags` and `confidence`."""

import re
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, BeforeValidator, Field

from ..core.errors import InputError
from ..core.records import Json
from ..core.settings.fields import Names
from .access import Served, keyed_fields, while_connected
from .documents import Markup
from .languages import public_code, public_name, read_language

router = APIRouter(prefix="/v2")
_keyed_fields = partial(keyed_fields, key="auth_key")

_REGIONAL_TARGETS = {
    "eng_Latn": {"EN-GB": "English (British)", "EN-US": "English (American)"},
    "por_Latn": {"PT-BR": "Portuguese (Brazilian)", "PT-PT": "Portuguese (European)"},
}
# A client that sends one of these relies on it, so it is refused rather than ignored.
_UNSUPPORTED = ("glossary_id", "glossary_ids", "style_id", "custom_instructions")
_NO_LIMIT = 10**12  # What DeepL itself reports for an account without one.
_KEPT = ' translate="no" data-ignored-tag=""'


class _Translate(BaseModel):
    text: Annotated[
        list[str],
        BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
        Field(min_length=1),
    ]
    target_lang: str
    source_lang: str = ""
    tag_handling: Markup = ""
    ignore_tags: Names = ()
    formality: Literal["default", "prefer_more", "prefer_less"] = "default"


@router.api_route("/translate", methods=["GET", "POST"])
async def translate(request: Request, service: Served) -> Response:
    asked = _Translate.model_validate(fields := await _keyed_fields(request))
    if name := next(filter(fields.get, _UNSUPPORTED), None):
        raise InputError(f"`{name}` is not supported. The service's own settings apply.")
    is_detected = asked.source_lang.lower() in ("", "auto")
    source = None if is_detected else read_language(asked.source_lang)
    markup = asked.tag_handling
    texts = [_keeping(asked.ignore_tags, text) if markup else text for text in asked.text]
    target = read_language(asked.target_lang)
    with while_connected(request):
        results = await service.translate(texts, markup, source, target, detects_each=True)
    translations = [
        {
            "detected_source_language": _source_code(result.source.code),
            "text": result.text.replace(_KEPT, ""),
            "billed_characters": len(text),
            "flags": result.flags,
            "confidence": result.confidence,
        }
        for text, result in zip(asked.text, results, strict=True)
    ]
    return JSONResponse({"translations": translations})


def _keeping(tags: tuple[str, ...], text: str) -> str:
    """Mark these elements as HTML does, so that what they hold stays as it is."""
    return re.sub(r"<([\w:.-]+)", lambda found: found[0] + _KEPT * (found[1] in tags), text)


def _source_code(code: str) -> str:
    return "ZH" if code.startswith("zho") else public_code(code).upper()


@router.api_route("/languages", methods=["GET", "POST"])
async def languages(request: Request, service: Served) -> list[Json]:
    if (await _keyed_fields(request)).get("type") != "target":
        names = {_source_code(code): public_name(code) for code in reversed(service.directions)}
        return [{"language": code, "name": name} for code, name in sorted(names.items())]
    names = {}
    for code in set().union(*service.directions.values()):
        names |= _REGIONAL_TARGETS.get(code) or {public_code(code).upper(): public_name(code)}
    return [
        {"language": code, "name": name, "supports_formality": False}
        for code, name in sorted(names.items())
    ]


@router.api_route("/usage", methods=["GET", "POST"])
async def usage(request: Request, service: Served) -> Json:
    await _keyed_fields(request)
    return {"character_count": service.characters, "character_limit": _NO_LIMIT}
