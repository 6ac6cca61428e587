"""Recipes of the rank and merge stages."""

from pydantic import Field, field_serializer

from .recipes import Frozen, Recipe, Weights


class RankRecipe(Recipe):
    """One number from the ranker `method`; higher is better.

    Input: `{"source": [language, text], "text": [language, text]}`, with `"other"` for a ranker
    that compares pairs and `"reference"` for one that needs it. Output: `{"score"}`.
    """

    weights: Weights | None = None
    library: str | None = None
    """The scoring library and its version."""


class PluginRecipe(Recipe):
    """A user's ranker, with the input and output of `RankRecipe`."""

    method: str = "plugin"
    class_name: str
    fingerprint: str
    """The hash of `code`, and of the files that are `imported` from its folder."""
    code: str = Field(exclude=True)
    path: str = Field(exclude=True)
    imported: tuple[str, ...] = Field(default=(), exclude=True)


class MergeRecipe(Recipe):
    """The merger `method`.

    Input: `{"source": [language, text], "target": language, "candidates": [text, ...]}`.
    Output: `{"text", "flags"}`, or from MBR `{"text", "utilities": [number, ...]}`.
    """

    weights: Weights | None = None
    library: str | None = None
    beam: int | None = None


class Connection(Frozen):
    """How requests travel. It names the variable that holds the key, never the key."""

    key_variable: str | None = None
    timeout: float = 120.0
    retries: int = 4
    reply_allowance: int | None = None
    """Fewer reply tokens than the recipe's, when the spending cap leaves no more."""
    spare_tokens: int | None = None
    """Under a spending cap: what may be spent on replies that never arrive, before giving up."""


class LlmRecipe(Recipe):
    """One chat completion, with the input of `MergeRecipe`; a translation has no candidates.

    Output, raw: `{"reply", "refusal", "finish_reason", "model", "parameters", "prompt_tokens",
    "completion_tokens", "tokens", "reasoned"}`, and the recipe's `"reply_tokens"`. Under a
    spending cap, `"lost_tokens"` is the most that earlier tries without a reply can have cost.
    """

    method: str = "llm"
    url: str
    model: str
    prompt: str
    temperature: float = 0.0
    top_p: float | None = 0.1
    reply_tokens: int | None = None
    """None lets the source's length decide."""
    thinking: bool = Field(default=False, exclude_if=lambda thinking: not thinking)
    sample: int = 0
    connection: Connection = Field(default=Connection(), exclude=True)

    @field_serializer("reply_tokens")
    def _stored_limit(self, reply_tokens: int | None) -> int:
        """The default shares its cache keys with 2,048, under which replies were paid for."""
        return reply_tokens or 2048
