"""Limits on replies and on spending. Estimates, made before a server has counted, err high."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from ...core.merging_recipes import LlmRecipe
from ...core.prompts import render_prompt
from ...core.records import Failure, Json

OVER_CAP = Failure("--max-llm-tokens is reached")
CUT_BY_CAP = Failure("a reply used up what was left of --max-llm-tokens")

THINKING_ROOM = 4096
_CHATTER_ROOM = 128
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


def reply_room(item: Json) -> int:
    """The reply's limit: a token for each byte, in a script of three bytes to a Latin letter."""
    return 3 * len(item["source"][1].encode()) + _CHATTER_ROOM


def estimate_range(recipe: LlmRecipe, item: Json) -> tuple[int, int, int]:
    """`estimate_request`, and the most tokens that the request can cost."""
    prompt, reply = estimate_request(recipe.prompt, item)
    if recipe.reply_tokens:
        return prompt, reply, prompt + recipe.reply_tokens
    # A model that turns out to think is asked a second time, with room for it.
    return prompt, reply, 2 * (prompt + reply_room(item)) + THINKING_ROOM


class Wave(NamedTuple):
    """Requests that may go at once. The last two fields are those of their `Connection`."""

    size: int
    reply_allowance: int | None = None
    spare_tokens: int = 0


def next_wave(requests: Sequence[tuple[int, int, int]], tokens_left: int) -> Wave:
    """As many of the estimated requests as fit, even if every reply ran to its limit.

    They take half of what is left, and the rest pays for retries after replies that were lost.
    When not even one fits, it goes with a lower limit, provided that a translation fits in that.
    """
    totals = list(accumulate(most for _, _, most in requests))
    if totals[0] <= tokens_left:
        size = max(sum(2 * total <= tokens_left for total in totals), 1)
        return Wave(size, spare_tokens=(tokens_left - totals[size - 1]) // size)
    prompt, reply, _ = requests[0]
    return Wave(1, tokens_left - prompt) if prompt + max(reply, 1) <= tokens_left else Wave(0)
