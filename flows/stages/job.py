"""One system at work on one direction: what a strategy is given."""

from functools import cached_property
from typing import Any

from ...core.cards import TranslatorFacts
from ...core.errors import InputError, RunFailed
from ...core.languages import language_name, resolve_language
from ...core.recipes import TranslationModel
from ...core.records import DIRECT, Flag, SentenceResult, merge_flags
from ...core.settings import Settings
from ...core.settings.load import revise
from ...methods import guards
from ...runtime.cache import runtime_of
from ...runtime.cards import card_for
from ...runtime.run import Run

SELECTED = "selected"


def resolve_direction(source: str, target: str) -> tuple[str, str]:
    source, target = resolve_language(source), resolve_language(target)
    if source == target:
        raise InputError(f"The source and the target are both {source}. Change one of them.")
    return source, target


class Job:
    """The translation model is looked at only when a strategy asks for it."""

    def __init__(self, run: Run, settings: Settings, source: str, target: str) -> None:
        self.run = run
        self.settings = settings
        self.runtime = runtime_of(settings)
        self.source, self.target = resolve_direction(source, target)
        self.named_paths = _resolve_paths(settings.pivots)
        self.chosen_paths: list[str] | None = None
        """Set by `paths_of`, once a strategy has asked."""
        self.uses_model = False
        self.translated = 0
        """Sentences so far that did not fail."""

    @property
    def direction(self) -> str:
        return f"{self.source}:{self.target}"

    @cached_property
    def facts(self) -> TranslatorFacts:
        return self.run.models.facts(self.settings.model, self.settings.family)

    @cached_property
    def model(self) -> TranslationModel:
        return self.run.models.translator(self.settings)

    def revised(self, **changes: Any) -> "Job":
        """The same direction in the same run, with some settings changed."""
        return Job(self.run, revise(self.settings, **changes), self.source, self.target)

    @cached_property
    def direct(self) -> "Job":
        """The job that translates the direct path: this one, but for `--direct-model`."""
        if self.settings.direct_model is None:
            return self
        model = self.settings.direct_model
        job = self.revised(model=model, direct_model=None, pivots=None)
        job.require_model()
        card_for(self.run, model, self.direction)  # Warns if it was tuned for another direction.
        return job

    def require_model(self, *more_languages: str) -> None:
        """Refuse early unless the model can be had and knows every language of the job."""
        pivots = [path for path in self.named_paths or [] if path not in (DIRECT, SELECTED)]
        known = self.facts.languages
        for language in (self.source, self.target, *pivots, *more_languages):
            if language not in known:
                has = f"only {', '.join(known)}" if len(known) <= 12 else f"{len(known)} others"
                raise InputError(
                    f"The model {self.settings.model} does not know {language} "
                    f"({language_name(language)}); it has {has}. Choose another with --model."
                )
        self.uses_model = True

    @property
    def decoder(self) -> "Job | None":
        """The job whose model reads the source, if any does."""
        if self.uses_model:
            return self
        return self.direct if self.settings.direct_model and self.direct.uses_model else None

    def stop_if_nothing_works(self, results: list[SentenceResult], message: str) -> None:
        """A few failures are flagged. If nothing ever came out, the fault is not a sentence's."""
        self.translated += sum("failed" not in result.flags for result in results)
        if results and not self.translated and self.run.cache.first_failure:
            raise RunFailed(f"{message} {self.run.cache.first_failure.reason}")

    def flags(
        self, source_text: str, text: str, *known: list[Flag] | tuple[Flag, ...], language: str = ""
    ) -> list[Flag]:
        """The guards' flags for a translation of `source_text`, after those already `known`."""
        found = guards.check(source_text, self.source, text, language or self.target)
        return merge_flags(*known, found)


def _resolve_paths(names: tuple[str, ...] | None) -> list[str] | None:
    if names is None:
        return None
    return [name if name in (DIRECT, SELECTED) else resolve_language(name) for name in names]
