"""Which model judges the meaning of a plan's translations."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from ...core.errors import InputError
from ...core.languages import arrow
from ...core.meaning import NO_JUDGE
from ...core.settings.merging import split_server
from ...models.inspection import describe_encoder
from ...storage.weights import cached_snapshot
from ..plan import Plan
from .meaning import EncoderJudge, Judge, TranslatorJudge

ENCODERS = (
    "sentence-transformers/LaBSE",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
)
"""Best first. One is used unasked only if it has been downloaded."""
# They list these languages, but flagged 15% or more of a sample of people's translations.
_WEAK_IN = {ENCODERS[0]: {"bo", "wo", "yo"}, ENCODERS[1]: {"gu", "ka", "ku", "mn", "my", "sr"}}


class Judges:
    """`--meaning-model`, or else the translation models `in_use` and then the encoders at hand.

    Creating it refuses a bad `--meaning-model`, and does no long work.
    """

    def __init__(self, plan: Plan, in_use: Sequence[Plan]) -> None:
        self._plan, self._in_use = plan, in_use
        name = plan.settings.meaning_model
        self._named = _judge_named(plan, name) if name and name != NO_JUDGE else None

    @cached_property
    def chosen(self) -> Judge | None:
        """The first that knows the direction. If none does, the run is told so."""
        plan, abstaining = self._plan, []
        if plan.settings.meaning_model == NO_JUDGE:
            return None
        for judge in self._all():
            if judge.knows(plan.target):
                return judge
            abstaining += [] if judge.name in abstaining else [judge.name]
        if not (plan.settings.dry_run and abstaining):  # A dry run calibrates nothing.
            why = "no model here can score translations both ways"
            if abstaining:
                why = f"{' and '.join(abstaining)} cannot judge this direction well enough"
            plan.workspace.note(
                f"Meaning was not checked for {arrow(plan.source, plan.target)}: {why}. An "
                "invention or an LLM's refusal may pass unflagged. Name a model that knows both "
                f"languages with --meaning-model, such as {ENCODERS[0]}."
            )
        return None

    def _all(self) -> Iterator[Judge]:
        if self._named:
            yield self._named
            return
        for own in self._in_use:
            if own.facts.gives_tokens:
                yield TranslatorJudge(own, own.settings.model)
        for name in ENCODERS:
            if is_downloaded(name):
                yield _judge_named(self._plan, name)


def is_downloaded(name: str) -> bool:
    return cached_snapshot(name, None) is not None


def _judge_named(plan: Plan, name: str) -> Judge:
    if split_server(name)[1]:
        raise InputError(
            "--meaning-model must run in this process, since a server gives no scores. "
            f"Name a folder or a Hugging Face id, such as {ENCODERS[0]}."
        )
    models = plan.workspace.models
    encoder = models.finding(name, "encoder", lambda: describe_encoder(models.weights(name)))
    if encoder:
        languages = [code for code in encoder["languages"] if code not in _WEAK_IN.get(name, ())]
        return EncoderJudge(plan, name, languages)
    own = plan.with_model(name)
    try:
        _ = own.facts
    except InputError as error:
        raise InputError(
            f"--meaning-model takes a translation model or a sentence-transformers model. {error}"
        ) from error
    return TranslatorJudge(own, name)
