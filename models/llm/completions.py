"""From a response's body to the row that is stored."""

import json
from typing import Any

from ...core.records import Json
from .budget import estimate_prompt_tokens, estimate_reply_tokens
from .wordings import THOUGHT


def read_completion(body: str, prompt: str) -> Json:
    """Raises ValueError, LookupError, TypeError or AttributeError unless the body is whole."""
    completion = _joined_events(body) if body.startswith(("data:", ":")) else json.loads(body)
    choice = completion["choices"][0]
    if choice.get("finish_reason") == "error":
        raise ValueError("a gateway's model failed in mid-reply")
    reply = choice["message"].get("content")
    if isinstance(reply, list):
        reply = "".join(part["text"] for part in reply if part["type"] == "text")
    # Not every server counts tokens, and the spending cap needs a count.
    usage = completion.get("usage") or {}
    prompt_tokens = int(usage.get("prompt_tokens") or estimate_prompt_tokens(prompt))
    reply_tokens = int(usage.get("completion_tokens") or estimate_reply_tokens(_text(reply) or ""))
    return {
        "reply": _text(reply),
        "reasoned": _has_reasoned(choice["message"], usage, reply or ""),
        "refusal": _text(choice["message"].get("refusal")),
        "finish_reason": _text(choice.get("finish_reason")),
        "model": _text(completion.get("model")),
        "prompt_tokens": prompt_tokens,
        "completion_tokens": reply_tokens,
        "tokens": max(int(usage.get("total_tokens") or 0), prompt_tokens + reply_tokens),
    }


def _has_reasoned(message: Json, usage: Json, reply: str) -> bool:
    """Some servers hide the reasoning, and then a reply that was cut off within it is empty."""
    shown = message.get("reasoning_content") or message.get("reasoning") or THOUGHT.search(reply)
    counted = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
    return bool(shown or counted) or not reply.strip()


def _joined_events(body: str) -> Json:
    """Some servers stream even when not asked to, as `transformers serve` 4.57 does."""
    data = (line[5:].strip() for line in body.split("\n") if line.startswith("data:"))
    events = [json.loads(text) for text in data if text != "[DONE]"]
    choices = [choice for event in events for choice in event["choices"]]
    reply = "".join(choice["delta"].get("content") or "" for choice in choices)
    endings = [choice["finish_reason"] for choice in choices if choice.get("finish_reason")]
    return events[-1] | {"choices": [{"message": {"content": reply}, "finish_reason": endings[-1]}]}


def _text(value: Any) -> str | None:
    """JSON can hold half of a surrogate pair, which no database or file can."""
    return None if value is None else value.encode(errors="replace").decode()
