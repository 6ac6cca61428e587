"""Limits on replies and on spending. Estimates, made before a server has counted, err high."""

from collections.abc import Sequence
from itertools import accumulate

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


def next_wave(requests: Sequence[tuple[int, int, int]], tokens_left: int) -> tuple[int, int | None]:
    """How many of the estimated requests may go at once, even if every reply ran to its limit.

    When none may, the first goes alone with the lower limit that is also returned, provided that
    a translation fits in it.
    """
    worst_cases = accumulate(most for _, _, most in requests)
    if count := sum(total <= tokens_left for total in worst_cases):
        return count, None
    prompt, reply, _ = requests[0]
    return (1, tokens_left - prompt) if prompt + max(reply, 1) <= tokens_left else (0, None)
