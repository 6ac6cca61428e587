"""The ensemble stage for `eva`, which holds several models and the mappings between them."""

import contextlib
import logging
from functools import partial
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save

from ...core.hop_recipes import EvaRecipe
from ...core.recipes import Runtime, TranslationModel, canonical_json, digest
from ...core.records import Json, Row
from ...engine.eva import Member, translate_together
from ...engine.inspection import explaining_damage
from ...engine.model import LoadedModel
from ...engine.token_mapping import Mapping, map_tokens, read_embeddings
from ...storage.atomic import atomic_write
from ...storage.weights import local_folder
from ..loaded import translator, using

logger = logging.getLogger("pivotmt")


def vote_on_tokens(recipe: EvaRecipe, inputs: list[Json], runtime: Runtime) -> list[Row]:
    with contextlib.ExitStack() as stack:
        main = stack.enter_context(translator(recipe.model, runtime))
        members = [Member(main)]
        for model in recipe.others:
            other = stack.enter_context(translator(model, runtime))
            pair = [[each.weights.fingerprint, each.family] for each in (model, recipe.model)]
            name = digest(canonical_json([pair, recipe.version])).hex()
            path = recipe.mappings / f"{name}.safetensors"
            load = partial(_mapping, path, (model, other), (recipe.model, main))
            members.append(Member(other, stack.enter_context(using(path, load))))
        return [translate_together(members, item) for item in inputs]


def _mapping(path: Path, *pair: tuple[TranslationModel, LoadedModel]) -> Mapping | None:
    """From the first model to the second, computed once and kept at `path`."""
    own, main = (loaded.vocabulary for _, loaded in pair)
    if own.ids == main.ids and own.end == main.end:
        return None
    with contextlib.suppress(FileNotFoundError, SafetensorError):
        return Mapping(**load_file(path))
    logger.info("Mapping one vocabulary onto the other for `eva`. This is done once.")
    device, tables = pair[1][1].stepper.device, []
    for model, _ in pair:
        with explaining_damage(folder := local_folder(model.weights)):
            tables.append(read_embeddings(folder).to(device if device.type == "cuda" else "cpu"))
    mapping = map_tokens(own, tables[0], main, tables[1])
    with atomic_write(path) as file:
        file.write(save(mapping._asdict()))
    return mapping
