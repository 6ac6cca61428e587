"""Requests through the openai SDK.

The SDK's own retries are off: it repeats a request whose quota is exhausted, and does not repeat
one whose body arrived broken.
"""

import asyncio
import math
import random
import re
import threading
import time
from collections import Counter
from dataclasses import replace
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any

import openai

from ...core.errors import InputError, RunFailed
from ...core.merging_recipes import LlmRecipe
from ...core.prompts import render_prompt
from ...core.records import Failure, Json, Row
from .budget import CUT_BY_CAP, THINKING_ROOM, estimate_prompt_tokens, estimate_request, reply_room
from .completions import read_completion
from .server import Unavailable

_FIRST_BACKOFF = 0.5
_LONGEST_BACKOFF = 30.0
_LONGEST_WAIT = 600.0
_COUNTS = ("prompt_tokens", "completion_tokens", "tokens")
# OpenAI and Ollama read the first of these; vLLM, llama.cpp and `transformers serve` the second.
_NO_THINKING = {"reasoning_effort": "none", "chat_template_kwargs": {"enable_thinking": False}}
_TOO_LONG = re.compile(r"context[ _](length|size|window)|too large|max_new_tokens", re.I)
_NO_CREDIT = re.compile(r"insufficient[_ ](quota|credit|balance|funds)|billing_hard_limit", re.I)
_WRONG_KEY = re.compile(r"invalid_api_key|(invalid|incorrect) api key|api key not valid", re.I)


class _TransportFault(Exception):
    """The request may succeed if it is sent again."""


class _ReplyLost(_TransportFault):
    """The server took the request, and so may bill it, but no whole reply arrived."""


class _RateLimited(_TransportFault):
    """The server is sound, and takes requests again after a while."""


class _TooLong(Exception):
    """The prompt and the reply's limit together exceed the model's context."""


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """Requests run here, where a deadline can cancel them.

    The SDK's own timeout starts anew with every byte, so a reply that drips would never end.
    """
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="llm-requests", daemon=True).start()
    return loop


class ChatClient:
    """For one model on one server. Threads share it, and so its rate limits and refused options."""

    def __init__(self, url: str, key: str | None) -> None:
        self._url = url
        self._key = key
        # The SDK insists on a key, even for a server that takes none.
        sdk = openai.AsyncOpenAI(base_url=url, api_key=key or "none", max_retries=0, timeout=None)
        # The SDK imports this on first use, which must not count as a request's time.
        self._completions = sdk.chat.completions.with_raw_response
        self._loop = _event_loop()
        self._rejected: set[str] = set()
        self._always_thinks = False
        self._resume_at = 0.0
        self._answered_at = 0.0

    def complete(self, recipe: LlmRecipe, item: Json) -> Row:
        """The raw reply, or a Failure. Raises when no other request could succeed either."""
        spent: Counter[str] = Counter()
        row = self._complete(recipe, item, spent)
        if isinstance(row, Failure):
            return replace(row, tokens=spent["tokens"] + spent["lost_tokens"])
        return row | spent | {"reply_tokens": recipe.reply_tokens}

    def _complete(self, recipe: LlmRecipe, item: Json, spent: Counter[str]) -> Row:
        prompt = render_prompt(recipe.prompt, item)
        _, likely = estimate_request(recipe.prompt, item)
        allowance = recipe.connection.reply_allowance or math.inf
        thinks = recipe.thinking or self._always_thinks
        limit = recipe.reply_tokens or reply_room(item) + thinks * THINKING_ROOM
        while (left := allowance - spent["tokens"]) > 0:
            limit = int(min(limit, left))
            try:
                row = self._persist(recipe, prompt, limit, spent)
            except _TooLong as error:
                # Servers word the room that is left in too many ways to read it from the error.
                if (limit := limit // 2) <= likely // 2:
                    return Failure(str(error))
                continue
            if isinstance(row, Failure):
                return row
            spent.update({name: row[name] for name in _COUNTS})
            is_cut = row["finish_reason"] == "length"
            if is_cut and limit == left:
                break  # The spending cap cut the reply short, so it must not be stored.
            if not (is_cut and row["reasoned"]) or thinks or recipe.reply_tokens:
                return row
            thinks = self._always_thinks = True
            limit += THINKING_ROOM
        return CUT_BY_CAP

    def _persist(self, recipe: LlmRecipe, prompt: str, limit: int, spent: Counter[str]) -> Row:
        """Send a request until it succeeds. A fault uses up a retry, but a rate limit does not."""
        faults, backoff, started = 0, _FIRST_BACKOFF, time.monotonic()
        while True:
            pause = backoff * random.uniform(0.5, 1)
            try:
                return self._request(recipe, prompt, limit)
            except _RateLimited as fault:
                if time.monotonic() - max(started, self._answered_at) > _LONGEST_WAIT:
                    raise RunFailed(
                        f"{fault}, and has for {_LONGEST_WAIT:.0f} s. Run again later."
                    ) from None
                self._hold_all(pause)
            except _TransportFault as fault:
                spare = recipe.connection.spare_tokens
                if isinstance(fault, _ReplyLost) and spare is not None:
                    spent["lost_tokens"] += estimate_prompt_tokens(prompt) + limit
                    if spent["lost_tokens"] > spare:
                        return Unavailable(str(fault))
                if (faults := faults + 1) > recipe.connection.retries:
                    return Unavailable(str(fault))
                time.sleep(pause)
            backoff = min(2 * backoff, _LONGEST_BACKOFF)

    def _hold_all(self, seconds: float) -> None:
        """Make every thread wait, since a rate limit applies to the whole account."""
        self._resume_at = max(self._resume_at, time.monotonic() + seconds)

    def _request(
        self, recipe: LlmRecipe, prompt: str, limit: int, suspects: tuple[str, ...] = ()
    ) -> Row:
        """`suspects` are parameters left out, to see whether they drew an unexplained refusal."""
        while (pause := self._resume_at - time.monotonic()) > 0:
            time.sleep(pause)
        parameters = self._parameters(recipe, limit, suspects)
        try:
            body = self._send(recipe, prompt, parameters)
        except openai.APIStatusError as error:
            status, text = error.status_code, error.response.text
            if status in (400, 413, 422, 429) and _TOO_LONG.search(text):
                raise _TooLong(self._quote(error)) from None
            if status in (400, 422) and not (_WRONG_KEY.search(text) or _NO_CREDIT.search(text)):
                if name := _rejected_parameter(error, parameters):
                    self._rejected.add(name)
                    return self._request(recipe, prompt, limit, suspects)
                if name := next((name for name in _NO_THINKING if name in parameters), None):
                    return self._request(recipe, prompt, limit, (*suspects, name))
            return self._refused(error, recipe)
        try:
            row = read_completion(body, prompt)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise _ReplyLost(f"{self._url} did not send a chat completion") from None
        self._rejected.update(suspects[-1:])
        self._answered_at = time.monotonic()
        return row | {"parameters": parameters}

    def _send(self, recipe: LlmRecipe, prompt: str, parameters: Json) -> str:
        request = self._completions.create(
            model=recipe.model,
            messages=[{"role": "user", "content": prompt}],
            extra_body=parameters,
        )
        timed = asyncio.wait_for(request, recipe.connection.timeout)
        try:
            return asyncio.run_coroutine_threadsafe(timed, self._loop).result().text
        except TimeoutError:
            raise _ReplyLost(
                f"{self._url} did not reply in {recipe.connection.timeout:g} s (--llm-timeout)"
            ) from None
        except openai.APIConnectionError as error:
            was_sent = type(error.__cause__).__name__ != "ConnectError"
            raise (_ReplyLost if was_sent else _TransportFault)(
                self._redact(f"the connection to {self._url} failed: {error.__cause__ or error}")
            ) from None

    def _parameters(self, recipe: LlmRecipe, limit: int, suspects: tuple[str, ...]) -> Json:
        wanted = {
            "top_p": recipe.top_p,
            "temperature": recipe.temperature,
            # Try `max_tokens` first: servers that need the newer name say so, others ignore it.
            "max_completion_tokens" if "max_tokens" in self._rejected else "max_tokens": limit,
            **({} if recipe.thinking else _NO_THINKING),
        }
        return {
            name: value
            for name, value in wanted.items()
            if value is not None and name not in self._rejected and name not in suspects
        }

    def _quote(self, error: openai.APIStatusError) -> str:
        detail = error.body.get("message") if isinstance(error.body, dict) else None
        said = " ".join(self._redact(str(detail or error.response.text)).split())[:300]
        return f"{self._url} answered {error.status_code} ({said})"

    def _refused(self, error: openai.APIStatusError, recipe: LlmRecipe) -> Failure:
        status, text, answer = error.status_code, error.response.text, self._quote(error)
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
        if delay > _LONGEST_WAIT:
            raise RunFailed(f"{answer}, and asks to wait {delay:.0f} s. Run again then.") from None
        self._hold_all(delay)
        raise (_RateLimited if status == 429 else _TransportFault)(answer) from None

    def _redact(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text


def _rejected_parameter(error: openai.APIStatusError, sent: dict[str, Any]) -> str | None:
    text = error.response.text
    renamed = "max_completion_tokens" in text or error.code == "unsupported_parameter"
    optional = [*_NO_THINKING, "top_p", "temperature", *(["max_tokens"] if renamed else [])]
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
