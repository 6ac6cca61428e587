"""The merge stage: a source and its candidates in, a translation or an LLM's raw reply out."""

import threading
from typing import TYPE_CHECKING

from ...core.merging_recipes import LlmRecipe, MergeRecipe
from ...core.recipes import Runtime
from ...core.records import Json, Row
from ...core.startup import starting
from ..llm.server import read_key
from ..loaded import loaded
from ..mergers.mbr import choose_by_mbr

if TYPE_CHECKING:
    from ..llm.client import ChatClient

# Clients are kept apart from the loaded models, which take turns: requests may run in parallel.
_clients: dict[tuple[str, str, str | None], "ChatClient"] = {}
_clients_lock = threading.Lock()


def merge(recipe: MergeRecipe | LlmRecipe, inputs: list[Json], runtime: Runtime) -> list[Row]:
    """Write one translation from each sentence's candidates."""
    if isinstance(recipe, LlmRecipe):
        return [_client(recipe).complete(recipe, item) for item in inputs]
    if recipe.method.startswith("mbr-"):
        return choose_by_mbr(recipe, inputs, runtime)
    with loaded(recipe.method, recipe.weights, runtime) as merger:
        return merger.merge(recipe, inputs, runtime.batch_size)


def _client(recipe: LlmRecipe) -> "ChatClient":
    key = read_key(recipe.connection.key_variable)
    with starting(), _clients_lock:
        from ..llm.client import ChatClient

        if (recipe.url, recipe.model, key) not in _clients:
            _clients[recipe.url, recipe.model, key] = ChatClient(recipe.url, key)
        return _clients[recipe.url, recipe.model, key]
