"""Pinning the models of a run, through their stored cards."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from ..core.cards import ModelCard, TranslatorFacts, file_state, machine_name
from ..core.errors import InputError
from ..core.families import family_named
from ..core.prompting import prompting_for
from ..core.recipes import Runtime, TranslationModel, Weights
from ..core.records import Json
from ..core.settings import Settings
from ..core.settings.merging import split_server
from ..core.training import IN_USE
from ..models.inspection import choose_precision, describe
from ..storage.cards import find_card, store_card
from ..storage.database import Database
from ..storage.weights import folder_hash, pin_hub_model


class Models:
    """Resolves each name once, so that a whole run sees one version of it."""

    def __init__(self, database: Database, refresh: bool) -> None:
        self._database = database
        self._refresh = refresh
        self._locate = cache(_locate)
        self._cards: dict[str, ModelCard] = {}

    def weights(self, name: str) -> Weights:
        """Pin any hub id or folder. A hub model is downloaded the first time."""
        if split_server(name)[1]:
            raise InputError(
                f"{name} is on a server, but this needs a model's own files. Give a folder or a "
                "Hugging Face id."
            )
        location = self._locate(name)
        return Weights(fingerprint=self._card(location).fingerprint, location=location)

    def identity(self, name: str) -> str:
        """What records tell a model by: its weights' fingerprint, or else where it is served."""
        served, url = split_server(name)
        # Stored selections have an @ in the address escaped.
        return f"{served} at {url}".replace("@", "%40") if url else self.weights(name).fingerprint

    def description(self, settings: Settings) -> Json:
        """`settings.model` as the keys of selections and of translated files hold it."""
        if (facts := self.facts(settings.model, settings.family)).gives_tokens:
            return self.translator(settings).model_dump(mode="json")
        known = {"family": facts.family, "precision": "its server's precision"}
        return known | {"weights": {"fingerprint": self.identity(settings.model)}}

    def facts(self, name: str, family: str | None = None) -> TranslatorFacts:
        """A translation model's family, languages and size."""
        served, url = split_server(name)
        if url:
            return _served_facts(served, family or prompting_for(served))
        weights = self.weights(name)
        card = self._card(weights.location)
        key = family_named(family).name if family else "detected"
        if key not in card.translator_facts:
            card.translator_facts[key] = describe(weights, family)
            store_card(self._database, weights.location, card)
        facts = card.translator_facts[key]
        if prompting := family_named(facts.family).prompting:
            # The table of translators may have changed since the card was stored.
            facts.languages = prompting.known_languages()
        return facts

    def translator(self, settings: Settings) -> TranslationModel:
        """`settings.model` as this process runs it, with `--precision auto` resolved."""
        weights = self.weights(settings.model)
        family, precision = self.facts(settings.model, settings.family).family, settings.precision
        if precision == "auto":
            card, machine = self._card(weights.location), machine_name(settings.device)
            if machine not in card.auto_precision:
                self._database.let_go()
                runtime = Runtime(device=settings.device, threads=settings.threads)
                card.auto_precision[machine] = choose_precision(weights, family, runtime)
                store_card(self._database, weights.location, card)
            precision = card.auto_precision[machine]
        version = family_named(family).version
        return TranslationModel(
            weights=weights, family=family, precision=precision, version=version
        )

    def finding(self, name: str, key: str, find: Callable[[], Json | None]) -> Json | None:
        """Something about a model that is found out once, and then kept in its card."""
        location = self.weights(name).location
        card = self._card(location)
        if key not in card.findings and (found := find()) is not None:
            card.findings = card.findings | {key: found}
            store_card(self._database, location, card)
        return card.findings.get(key)

    def _card(self, location: str) -> ModelCard:
        if location not in self._cards:
            stored = None if self._refresh else find_card(self._database, location)
            card = _current_card(location, stored)
            if card != stored:
                store_card(self._database, location, card)
            self._cards[location] = card
        return self._cards[location]


@cache
def _served_facts(name: str, family: str) -> TranslatorFacts:
    prompting = family_named(family).prompting
    if not name:
        raise InputError("A served model needs its name before the address: NAME@URL.")
    if prompting is None:
        raise InputError(f"The served model {name} takes prompts, unlike {family}. Drop --family.")
    languages = prompting.known_languages()
    return TranslatorFacts(family=family, languages=languages, parameters=1, gives_tokens=False)


def _locate(name: str) -> str:
    folder = Path(name).expanduser()
    if name and folder.is_dir():
        # A run keeps the version of a distilled model that it began with, even through a swap.
        return str((folder / IN_USE if (folder / IN_USE).is_symlink() else folder).resolve())
    if folder.exists() or folder.is_absolute() or name.startswith((".", "~")):
        raise InputError(
            f"There is no model folder {name!r}. Give the folder that holds config.json and the "
            "weights, or a Hugging Face id."
        )
    return name


def _current_card(location: str, stored: ModelCard | None) -> ModelCard:
    folder = Path(location)
    if not folder.is_absolute():
        return stored or ModelCard(fingerprint=pin_hub_model(location))
    state = file_state(folder)
    if stored and stored.file_state == state:
        return stored
    fingerprint = folder_hash(folder)
    if stored and stored.fingerprint == fingerprint:
        return stored.model_copy(update={"file_state": state})
    return ModelCard(fingerprint=fingerprint, file_state=state)
