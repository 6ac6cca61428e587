"""Requests through the openai SDK.

The SDK's own retries are off: it repeats a request whose quota is exhausted, and does not repeat
one whose body arrived broken.
"""

import math
import random
import re
import time
from collections.abc import Iterator
from email.utils import parsedate_to_datetime
from typing import Any

import openai

from ...core.errors import InputError, RunFailed
from ...core.merging_recipes import LlmRecipe
from ...core.prompts import render_prompt
from ...core.records import Failure, Json, Row
from .budget import CUT_BY_CAP
from .completions import read_completion
from .server import Unavailable

_FIRST_BACKOFF = 0.5
_LONGEST_BACKOFF = 30.0
_LONGEST_RETRY_AFTER = 600.0
_NO_CREDIT = re.compile(r"insufficient[_ ](quota|credit|balance|funds)|billing_hard_limit", re.I)
_WRONG_KEY = re.compile(r"invalid_api_key|(invalid|incorrect) api key|api key not valid", re.I)


class _TransportFault(Exception):
    """The request may succeed if it is sent again."""


class _Overdue(Exception):
    """The reply was still arriving when its time was up."""


def _start(request: Any) -> None:
    request.extensions["deadline"] = time.monotonic() + request.extensions["timeout"]["read"]


def _hurry(response: Any) -> None:
    """The SDK's timeout starts anew with every byte, so a reply that drips would never end."""
    chunks = response.iter_raw

    def until_deadline(*arguments: Any, **options: Any) -> Iterator[bytes]:
        for chunk in chunks(*arguments, **options):
            if time.monotonic() > response.request.extensions["deadline"]:
                raise _Overdue
            yield chunk

    response.iter_raw = until_deadline


class ChatClient:
    """For one model on one server. Threads share it, so all learn what the server rejects."""

    def __init__(self, url: str, key: str | None) -> None:
        self._url = url
        self._key = key
        http = openai.DefaultHttpxClient(event_hooks={"request": [_start], "response": [_hurry]})
        # The SDK insists on a key, even for a server that takes none.
        sdk = openai.OpenAI(base_url=url, api_key=key or "none", max_retries=0, http_client=http)
        # The SDK imports this on first use, which must not count as a request's time.
        self._completions = sdk.chat.completions.with_raw_response
        self._rejected: set[str] = set()
        self._resume_at = 0.0

    def complete(self, recipe: LlmRecipe, item: Json) -> Row:
        """The raw reply, or a Failure. Raises when no other request could succeed either."""
        prompt = render_prompt(recipe.prompt, item)
        attempt = 0
        while True:
            try:
                return self._request(recipe, prompt)
            except _TransportFault as fault:
                if attempt == recipe.connection.retries:
                    return Unavailable(str(fault))
                backoff = min(_FIRST_BACKOFF * 2**attempt, _LONGEST_BACKOFF)
                time.sleep(backoff * random.uniform(0.5, 1))
                attempt += 1

    def _request(self, recipe: LlmRecipe, prompt: str) -> Row:
        while (pause := self._resume_at - time.monotonic()) > 0:
            time.sleep(pause)
        parameters = self._parameters(recipe)
        try:
            response = self._completions.create(
                model=recipe.model,
                messages=[{"role": "user", "content": prompt}],
                timeout=recipe.connection.timeout,
                **parameters,
            )
        except (openai.APIConnectionError, _Overdue) as error:
            if isinstance(error, openai.APITimeoutError | _Overdue) or (
                isinstance(error.__cause__, _Overdue)
            ):
                raise _TransportFault(
                    f"{self._url} did not reply in {recipe.connection.timeout:g} s (--llm-timeout)"
                ) from None
            raise _TransportFault(
                self._redact(f"the connection to {self._url} failed: {error.__cause__ or error}")
            ) from None
        except openai.APIStatusError as error:
            if name := _rejected_parameter(error, parameters):
                self._rejected.add(name)
                return self._request(recipe, prompt)
            return self._refused(error, recipe)
        try:
            row = read_completion(response.text, prompt)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise _TransportFault(f"{self._url} did not send a chat completion") from None
        if recipe.connection.reply_allowance and row["finish_reason"] == "length":
            return CUT_BY_CAP  # It is not the reply that the recipe would get.
        return row | {"parameters": parameters}

    def _parameters(self, recipe: LlmRecipe) -> dict[str, Any]:
        # Try `max_tokens` first: servers that need the newer name say so, others ignore it.
        limit = "max_completion_tokens" if "max_tokens" in self._rejected else "max_tokens"
        wanted = {
            "top_p": recipe.top_p,
            "temperature": recipe.temperature,
            limit: recipe.connection.reply_allowance or recipe.reply_tokens,
        }
        return {
            name: value
            for name, value in wanted.items()
            if value is not None and name not in self._rejected
        }

    def _refused(self, error: openai.APIStatusError, recipe: LlmRecipe) -> Failure:
        status, text = error.status_code, error.response.text
        detail = error.body.get("message") if isinstance(error.body, dict) else None
        said = " ".join(self._redact(str(detail or text)).split())[:300]
        answer = f"{self._url} answered {status} ({said})"
        if status == 402 or _NO_CREDIT.search(text):
            raise RunFailed(
                f"The quota is exhausted: {answer}. Add credit and run again."
            ) from None
        if status in (401, 403) or _WRONG_KEY.search(text):
            variable = recipe.connection.key_variable
            way_out = f"Set {variable}" if variable else "Name it in --llm-url, to send it a key"
            raise InputError(f"The key was refused: {answer}. {way_out}.") from None
        if status in (404, 405) or error.code == "model_not_found":
            raise InputError(
                f"The model {recipe.model!r} was not found: {answer}. "
                "Check its name, and the server's address, which usually ends in /v1."
            ) from None
        if status not in (408, 409, 429) and status < 500:
            return Failure(answer)
        delay = _retry_after(error.response.headers)
        if delay > _LONGEST_RETRY_AFTER:
            raise RunFailed(f"{answer}, and asks to wait {delay:.0f} s. Run again then.") from None
        # The limit is the account's, so every thread waits.
        self._resume_at = max(self._resume_at, time.monotonic() + delay)
        raise _TransportFault(answer) from None

    def _redact(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text


def _rejected_parameter(error: openai.APIStatusError, sent: dict[str, Any]) -> str | None:
    if error.status_code not in (400, 422):
        return None
    text = error.response.text
    # A prompt that is too long also draws a complaint about max_tokens.
    renamed = "max_completion_tokens" in text or error.code == "unsupported_parameter"
    optional = ["top_p", "temperature", *(["max_tokens"] if renamed else [])]
    blamed = error.param if error.param in sent else text
    return next((name for name in optional if name in sent and name in str(blamed)), None)


def _retry_after(headers: Any) -> float:
    """Seconds, from a number or an HTTP date; 0 if the server names none."""
    for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        value = headers.get(header, "")
        try:
            seconds = float(value) * unit
        except ValueError:
            try:
                seconds = parsedate_to_datetime(value).timestamp() - time.time()
            except ValueError:
                continue
        if math.isfinite(seconds):
            return max(seconds, 0.0)
    return 0.0
