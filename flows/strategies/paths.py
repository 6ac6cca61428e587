"""One path, or several combined token by token (Mohammadshahi, Vamvas and Sennrich, 2024)."""

from functools import partial

from ...core.errors import InputError
from ...core.languages import resolve_language
from ...core.records import DIRECT, Candidate, Sentence, SentenceResult
from ...core.strategy import Strategy, failed
from ..stages.candidates import note_lone_view
from ..stages.generate import ensemble_candidates, path_candidates, views_of
from ..stages.handicap import flags_decide, handicap
from ..stages.job import Job
from ..stages.paths import paths_of


def direct(job: Job) -> Strategy:
    job.direct.require_paths([DIRECT])
    return _single_path(job.direct, DIRECT)


def pivot(job: Job) -> Strategy:
    language = resolve_language(job.settings.strategy.removeprefix("pivot:"))
    if language in (job.source, job.target):
        raise InputError(
            f"The pivot {language} is the source or the target. Name a third language, "
            "or use the strategy `direct`."
        )
    job.require_paths([language])
    return _single_path(job, language)


def ensemble(job: Job) -> Strategy:
    rule, more = job.settings.strategy, _runners_up(job)
    job.require_joint(rule, job.planned_paths() or [DIRECT])

    def translate(sentences: list[Sentence]) -> list[SentenceResult]:
        texts = [sentence.text for sentence in sentences]
        paths = paths_of(job)
        job.require_joint(rule, paths)  # Selected paths were not known before.
        note_lone_view(job, rule, paths)
        views = views_of(job, sentences, paths)
        # With a view missing it would be another system's result.
        whole = [sentence if len(sentence) == len(paths) else {} for sentence in views]
        beams = ensemble_candidates(job, texts, whole, rule, more)
        results = list(map(partial(_first_clean, job), texts, beams))
        for result, sentence in zip(results, whole, strict=True):
            result.views = list(sentence.values())
        if job.settings.explain:
            for result, own in zip(results, path_candidates(job, texts, whole), strict=True):
                result.candidates[:0] = own
        return results

    return translate


def _single_path(job: Job, path: str) -> Strategy:
    def translate(sentences: list[Sentence]) -> list[SentenceResult]:
        texts = [sentence.text for sentence in sentences]
        beams = path_candidates(job, texts, views_of(job, sentences, [path]), _runners_up(job))
        return list(map(partial(_first_clean, job), texts, beams))

    return translate


def _runners_up(job: Job) -> int:
    """Enforced guards need something else to choose: the rest of the beam."""
    return job.settings.beam if flags_decide(job.settings) else 0


def _first_clean(job: Job, source: str, beam: list[Candidate]) -> SentenceResult:
    """The runners-up below the chosen text played no part, so they are not listed."""
    if not beam:
        return failed(source)
    best = min(beam, key=lambda candidate: handicap(job.settings, candidate.flags))
    listed = beam[: beam.index(best) + 1]
    return SentenceResult(source, best.text, best.path, list(best.flags), listed)
