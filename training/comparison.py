"""Setting a distilled model beside its rivals, and deciding whether it goes into use."""

from ..core.errors import RunFailed
from ..core.records import Sentence
from ..core.training import StudentComparison, Trial
from ..pipeline.plan import Plan
from ..pipeline.stages.score import build_metrics, table_of, total_score
from ..pipeline.translator import Translator
from ..storage.evaluations import Output
from ..storage.model_versions import Pairs
from .lessons import translated

STUDENT, UNTUNED, TEACHER, IN_USE = "student", "untuned", "teacher", "in use"
# One more flagged sentence in a hundred is within what two equally good models differ by.
_FLAG_ALLOWANCE = 0.01


def trial(plan: Plan, translator: Translator, pairs: Pairs, label: str) -> Trial:
    run = plan.workspace
    before = sum(run.cache.seconds_used.values())
    sentences = [Sentence(source) for source, _ in pairs]
    results = translated(translator, (plan.source, plan.target), sentences, label)
    seconds = sum(run.cache.seconds_used.values()) - before
    # A fault must not decide which model goes into use.
    if (failure := run.cache.first_failure) and any("failed" in one.flags for one in results):
        raise RunFailed(f"The models could not be compared: {failure.reason}. Run again.")
    outputs = [
        Output(source, result.translation, reference)
        for result, (source, reference) in zip(results, pairs, strict=True)
    ]
    metrics = build_metrics(run, plan.settings, ["bleu", "chrf++"], plan.source, plan.target)
    bleu, chrf = (round(total_score(m, table_of(run, m, outputs)), 2) for m in metrics.values())
    flagged = sum(bool(result.flags) for result in results)
    return Trial(bleu=bleu, chrf_plus_plus=chrf, flagged=flagged, seconds=round(seconds, 2))


def _lower_scores(student: Trial, rival: Trial) -> list[str]:
    scores = [
        ("BLEU", student.bleu or 0, rival.bleu or 0),
        ("chrF++", student.chrf_plus_plus or 0, rival.chrf_plus_plus or 0),
    ]
    return [f"{name} {ours:.2f} against {its:.2f}" for name, ours, its in scores if ours < its]


def _more_flags(student: Trial, rival: Trial, sentences: int) -> list[str]:
    is_more = student.flagged > rival.flagged + _FLAG_ALLOWANCE * sentences
    return [f"{student.flagged:,} flagged sentences against {rival.flagged:,}"] * is_more


def decide(
    systems: dict[str, Trial], sentences: int, has_references: bool, in_use: str | None, force: bool
) -> StudentComparison:
    """Promote the student unless it is worse than the model in use, if there is one."""
    student, rival = systems[STUDENT], systems[IN_USE if in_use else UNTUNED]
    name = "the model in use" if in_use else "the untuned model"
    # The teacher often picks the untuned model's own words, which flatters that model.
    is_fair = bool(in_use) or has_references
    worse = ", ".join(
        _lower_scores(student, rival) * is_fair + _more_flags(student, rival, sentences)
    )
    level = f"no worse than {name}" if is_fair else f"flagged about as seldom as {name}"
    standing = f"worse than {name}: {worse}" if worse else level
    promoted = force or not (in_use and worse)
    if not promoted:
        reason = f"Not promoted. The new model is {standing}."
    elif worse:
        cause = "--overwrite was given" if in_use else "it is the folder's first"
        reason = f"Promoted, since {cause}. But the new model is {standing}."
    else:
        reason = f"Promoted. The new model is {standing}."
    if not has_references:
        systems[TEACHER] = systems[TEACHER].model_copy(
            update={"bleu": None, "chrf_plus_plus": None}
        )
        reason += (
            " There were no references, so this shows only how closely it follows the teacher, and"
            " what the guards find. The scores flatter the untuned model, whose words the teacher"
            " often keeps. --valid would show whether the student translates better."
        )
    return StudentComparison(
        against="references" if has_references else "teacher",
        sentences=sentences,
        systems=systems,
        version_in_use=in_use,
        promoted=promoted,
        reason=reason,
    )
