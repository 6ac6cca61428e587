"""Keeping to a spending cap. Token estimates, made before a server has counted, err high."""

from collections.abc import Sequence
from itertools import accumulate

from ...core.prompts import render_prompt
from ...core.records import Failure, Json

OVER_CAP = Failure("--max-llm-tokens is reached")
CUT_BY_CAP = Failure("a reply used up what was left of --max-llm-tokens")

_CHAT_TEMPLATE_TOKENS = 40


def estimate_prompt_tokens(prompt: str) -> int:
    return _CHAT_TEMPLATE_TOKENS + estimate_reply_tokens(prompt)


def estimate_reply_tokens(text: str) -> int:
    """A token for three ASCII characters, one for a Cyrillic or Arabic letter, two for a Korean."""
    ascii_characters = sum(map(str.isascii, text))
    return -(-ascii_characters // 3) + len(text.encode()) - len(text)


def estimate_request(template: str, item: Json) -> tuple[int, int]:
    """The tokens of the prompt, and of a reply that is only a translation."""
    likeness = (item.get("candidates") or [item["source"][1]])[0]
    return estimate_prompt_tokens(render_prompt(template, item)), estimate_reply_tokens(likeness)


def next_wave(
    requests: Sequence[tuple[int, int]], reply_limit: int, tokens_left: int
) -> tuple[int, int | None]:
    """How many of the estimated requests may go at once, even if every reply ran to its limit.

    When none may, the first goes alone with the lower limit that is also returned, provided that
    a translation fits in it.
    """
    worst_cases = accumulate(prompt + reply_limit for prompt, _ in requests)
    if count := sum(total <= tokens_left for total in worst_cases):
        return count, None
    prompt, reply = requests[0]
    return (1, tokens_left - prompt) if prompt + max(reply, 1) <= tokens_left else (0, None)
