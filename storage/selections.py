"""The rankings of paths that runs made or used."""

import json
from dataclasses import asdict
from typing import NamedTuple

from pydantic import TypeAdapter

from ..core.evaluation import Selection
from ..core.recipes import canonical_json
from .database import Database, now

_SELECTION = TypeAdapter(Selection)


class StoredSelection(NamedTuple):
    selection: Selection
    sentences: list[str]
    """A short hash of each source sentence."""


def store_selection(
    database: Database, run: str, model: str, stored: StoredSelection, *, reusable: bool
) -> None:
    selection = stored.selection
    content = [canonical_json(asdict(selection)), canonical_json(stored.sentences)]
    database.write(
        "INSERT INTO selections VALUES (?, ?, ?, ?, ?, ?, ?)",
        run,
        model,
        selection.direction,
        reusable,
        *content,
        now(),
    )


def reusable_selections(database: Database, model: str, direction: str) -> list[StoredSelection]:
    """The stored selections for this model and direction, newest first."""
    rows = database.read(
        "SELECT selection, sentences FROM selections "
        "WHERE model = ? AND direction = ? AND reusable ORDER BY created_at DESC",
        model,
        direction,
    )
    return [StoredSelection(_SELECTION.validate_json(row[0]), json.loads(row[1])) for row in rows]


def selections_of_run(database: Database, run: str) -> list[Selection]:
    rows = database.read(
        "SELECT selection FROM selections WHERE run = ? GROUP BY ALL ORDER BY min(created_at)", run
    )
    return [_SELECTION.validate_json(text) for (text,) in rows]


def sentences_selected_on(database: Database, run: str, direction: str) -> set[str]:
    """The hashes of all sentences behind the selections that a run used for a direction."""
    rows = database.read(
        "SELECT sentences FROM selections WHERE run = ? AND direction = ?", run, direction
    )
    return {sentence for (text,) in rows for sentence in json.loads(text)}
