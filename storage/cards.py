"""Stored model cards, by hub id or absolute folder."""

from ..core.cards import ModelCard
from .database import Database


def find_card(database: Database, name: str) -> ModelCard | None:
    found = database.read("SELECT card FROM model_cards WHERE name = ?", name)
    return ModelCard.model_validate_json(found[0][0]) if found else None


def all_cards(database: Database) -> dict[str, ModelCard]:
    found = database.read("SELECT name, card FROM model_cards")
    return {name: ModelCard.model_validate_json(card) for name, card in found}


def store_card(database: Database, name: str, card: ModelCard) -> None:
    database.write("INSERT OR REPLACE INTO model_cards VALUES (?, ?)", name, card.model_dump_json())
