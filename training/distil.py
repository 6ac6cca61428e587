"""Train a direct model, the student, on a slower strategy's translations of the user's text."""

import json
import logging
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.languages import arrow, resolve_direction
from ..core.recipes import canonical_json, digest
from ..core.records import Sentence
from ..core.settings.load import load_settings
from ..core.settings.training import TrainingSettings, split_training_settings
from ..core.training import Example, TrainingCard, Trial, read_card, read_seen, sentence_hash
from ..formats.exports import to_markdown
from ..models.loaded import unload_all
from ..pipeline.freshness import file_recipe
from ..pipeline.results import PathLike, as_path, check_outputs, finish
from ..pipeline.run import NewRun, Run
from ..pipeline.strategies import check_strategy
from ..pipeline.translator import Translator
from ..pipeline.unread import uses_by_strategy
from ..storage.model_versions import ModelVersions, Pairs
from ..storage.training_folder import locked
from ..storage.written_files import printable
from . import comparison, lessons
from .comparison_table import comparison_table
from .data import corpus_of, load_pairs, pairs_of, record_of
from .examples import build_examples
from .fitting import Training, fit
from .rewording import round_trip
from .spec import make_spec, with_defaults, with_student_defaults
from .texts import Texts

logger = logging.getLogger("pivotmt")


def distil(
    new_run: NewRun,
    *,
    source: str,
    target: str,
    input: PathLike | None = None,
    out: PathLike = "",
    summary: PathLike | None = None,
    **given: Any,
) -> Training:
    """Learn a direct model from the text in `input`, and put it in use unless it is worse."""
    training, shared = split_training_settings(given | {"text": input})
    training = with_defaults("distil", training)
    settings = load_settings(shared, "train distil")
    check_strategy(settings.strategy)
    source, target = resolve_direction(source, target)
    check_outputs(settings, [training.text], summary=(summary := as_path(summary, "summary")))
    if not out:
        raise InputError("`train distil` needs --out, the folder for the model.")
    versions, card = ModelVersions(Path(out).expanduser()), None
    versions.check(f"{source}:{target}")
    teacher = Translator.within(run := new_run("train", settings))
    student = Student(teacher, source, target, training, versions)
    places = {"input": printable(training.text), "out": printable(versions.path)}
    typed = student.training.model_dump(mode="json", include=set(given) - {"text"})
    parameters = places | {"source": source, "target": target} | typed

    with run.recorded(f"train distil {arrow(source, target)}", parameters):
        sentences = student.texts.sentences(student.prepared.needs)
        if settings.dry_run:
            taught = student.teach(sentences, unseen=set())
            logger.info(f"Would learn from the translations of {len(taught):,} sentences.")
        else:
            with locked(versions.path):
                version = student.version_for(sentences)
                card = read_card(versions.folder(version).path)
                is_settled = card is not None and student.is_settled(card, version)
                with run.progress.part(9, 10):
                    card = card or student.learn(sentences, version)
                if not is_settled:
                    with run.progress.part(1, 10):
                        card = student.compare(card, sentences, version)
                    if card.comparison and card.comparison.promoted:
                        versions.promote(version, card)
                versions.tidy(version)
            _announce(run, card, version, is_settled)
        finish(run, summary)
    return Training(versions.path, card and card.model_dump(), run.summary())


class Student:
    """The steps of distilling. Creating it refuses what cannot work, and does no long work."""

    def __init__(
        self,
        teacher: Translator,
        source: str,
        target: str,
        training: TrainingSettings,
        versions: ModelVersions,
    ) -> None:
        self.teacher, self.direction, self.versions = teacher, (source, target), versions
        self.prepared = teacher.prepare(source, target)
        self.workspace, self.plan = teacher.workspace, self.prepared.plan
        self.workspace.note_unused(uses_by_strategy(self.prepared))
        plan, asks_to_reword = self.plan, bool(training.reword)
        self.training = training = with_student_defaults(plan, training)
        assert training.text
        self.texts = Texts(plan, training.text, versions.path)
        self.peoples = lessons.peoples_pairs(plan, training)
        valid = load_pairs(plan, training.valid, "dev") if training.valid else corpus_of("", [])
        self.valid = valid.head(training.valid_limit)
        people = corpus_of("", self.peoples)
        self.spec, self.base = make_spec(plan, "distil", training, people, self.valid)
        untuned = self.spec.base, self.spec.family
        self.round_trip = round_trip(plan, *untuned, asks_to_reword) if training.reword else None

    def version_for(self, sentences: list[Sentence]) -> str:
        """A hash of all that decides the model, so that the same input finds the same folder."""
        teacher = json.loads(file_recipe(self.prepared))
        del teacher["version"]  # An upgrade is no reason to train again.
        self.spec = self.spec.model_copy(update={"candidates": teacher})
        texts = sorted(sentence.text for sentence in sentences)
        return digest(canonical_json([self.spec.essentials(), texts])).hex()[:12]

    def teach(self, sentences: list[Sentence], unseen: set[str]) -> list[lessons.Taught]:
        """The teacher's translations of the sentences and their rewordings, outside `unseen`."""
        progress = self.workspace.progress
        sentences = [each for each in sentences if sentence_hash(each.text) not in unseen]
        known = unseen | {sentence_hash(each.text) for each in sentences}
        known |= {sentence_hash(source) for source, _ in self.peoples}
        with progress.part(2 if self.round_trip else 0, 16):
            more = self.round_trip.reworded(sentences) if self.round_trip else []
        sentences += [each for each in more if sentence_hash(each.text) not in known]
        with progress.part(14 if self.round_trip else 16, 16):
            return lessons.translated(self.teacher, self.direction, sentences, "teacher")

    def learn(self, sentences: list[Sentence], version: str) -> TrainingCard:
        plan, training, progress = self.plan, self.training, self.workspace.progress
        with progress.part(1, 20):
            tested, reserved = self._test_pairs(sentences)
        unseen = {sentence_hash(source) for source, _ in tested + reserved}
        with progress.part(10, 20):
            taught = self.teach(sentences, unseen)
        peoples = [pair for pair in self.peoples if sentence_hash(pair[0]) not in unseen]
        peoples *= lessons.PEOPLES_REPEATS
        kept = lessons.worth_learning(plan, taught, training)
        pairs = kept + peoples
        if not pairs:
            raise InputError(
                f"The guards flagged all {len(taught):,} of the teacher's translations. Check "
                "--from, and look at some with `pivotmt translate --details FILE`."
                if taught
                else "--text has no sentence to learn from. Give some that are not in --valid."
            )
        train = corpus_of(printable(training.text), pairs)
        valid = corpus_of(self.valid.name or f"{train.name} (held out)", tested)
        spec = self.spec.model_copy(update={"train": record_of(train), "valid": record_of(valid)})
        folder = self.versions.folder(version)
        with folder.claim(spec, overwrite=True), progress.part(9, 20):
            joined = lessons.with_short_ones_joined(plan, kept, training.max_pair_tokens)
            examples = self._examples(joined + peoples), self._examples(tested)
            return fit(plan, spec, training, self.base, examples, folder, train.sources)

    def is_settled(self, card: TrainingCard, version: str) -> bool:
        """Whether this version is in use already, or has lost to the one that is."""
        decided, in_use = card.comparison, self.versions.in_use
        has_lost = decided and not decided.promoted and decided.version_in_use == in_use
        return version == in_use or bool(has_lost and not self.training.overwrite)

    def compare(self, card: TrainingCard, sentences: list[Sentence], version: str) -> TrainingCard:
        plan, versions, in_use = self.plan, self.versions, self.versions.in_use
        tested, reserved = self._test_pairs(sentences)
        pairs = [(each.item["source"][1], each.reference) for each in self._examples(tested)]
        folders = {comparison.STUDENT: version, comparison.IN_USE: in_use}
        models = {name: str(versions.folder(one).path) for name, one in folders.items() if one}
        systems: dict[str, Trial] = {}
        for name, model in (models | {comparison.UNTUNED: card.base}).items():
            unload_all()  # Several large models would not fit at once.
            family = None if name == comparison.IN_USE else card.family
            with self.workspace.progress.part(1, 10):
                systems[name] = comparison.trial(
                    plan, lessons.one_hop(plan, model, family), pairs, name
                )
        with self.workspace.progress.part(7, 10):
            systems[comparison.TEACHER] = comparison.trial(plan, self.teacher, pairs, "teacher")
        has_references, force = bool(self.training.valid), self.training.overwrite
        decided = comparison.decide(systems, len(pairs), has_references, in_use, force)
        if decided.promoted and reserved:
            versions.hold_out(versions.held_out() + reserved)
        card = card.model_copy(update={"comparison": decided})
        versions.folder(version).write_card(card)
        return card

    def _test_pairs(self, sentences: list[Sentence]) -> tuple[Pairs, Pairs]:
        """The pairs to compare on, and the new ones to hold out if this model goes into use.

        New text decides nothing while older sentences are held, since it may itself be at fault.
        """
        if self.training.valid:
            return pairs_of(self.valid), []
        held, in_use = self.versions.held_out(), self.versions.in_use
        seen = read_seen(self.versions.folder(in_use).path) if in_use else set()
        hashes = lessons.to_hold_out(sentences, held, seen)
        chosen = [each for each in sentences if sentence_hash(each.text) in hashes]
        taught = lessons.translated(self.teacher, self.direction, chosen, "held out")
        reserved = sorted((t.source, t.translation) for t in taught if "failed" not in t.flags)
        return (held or reserved)[: self.training.valid_limit], reserved

    def _examples(self, pairs: Pairs) -> list[Example]:
        facts = self.workspace.models.facts(self.spec.base, self.spec.family)
        corpus = corpus_of("", pairs)
        return build_examples(self.plan, corpus, None, facts).examples


def _announce(run: Run, card: TrainingCard, version: str, is_old_news: bool) -> None:
    decided = card.comparison
    assert decided
    run.extras |= {"validation": card.validation.model_dump(), "comparison": decided.model_dump()}
    table = to_markdown([comparison_table(decided)])
    if is_old_news:
        logger.info(message := "Nothing is new, so the earlier decision stands.")
        run.watchers.artifact("decision", f"{message}\n\n{table}", "Nothing new")
        return
    run.watchers.artifact("decision", table, "Promoted" if decided.promoted else "Not promoted")
    run.log(decided.reason)
    run.watchers.event("pivotmt.distilled", {"version": version, "promoted": decided.promoted})
