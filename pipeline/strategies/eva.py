"""EVA (Xu, Lu and Zhang, 2024): models with unlike vocabularies vote on each token."""

from functools import partial

from ...core.errors import InputError
from ...core.hop_recipes import EvaRecipe
from ...core.records import DIRECT, Sentence, SentenceResult, View
from ...core.stages import ENSEMBLE
from ...core.strategy import Strategy, failed
from ..needs import (
    Needs,
    require_direct,
    require_paths,
    require_tokens,
)
from ..plan import Plan
from ..stages.candidates import LOCAL
from ..stages.generate import beam_candidates, path_candidates, views_of
from ..stages.hops import decode_input, decoded_rows


def eva(plan: Plan) -> tuple[Strategy, Needs]:
    """The output is in the vocabulary of the model that takes the direct hop."""
    names = [name.removesuffix(LOCAL) for name in plan.settings.sample_models]
    if not names:
        raise InputError("`eva` needs a second model beside --model. Name it in --sample-models.")
    needs = require_direct(plan)
    main, others = (
        plan.direct.for_hop(plan.source, plan.target),
        list(map(plan.with_model, names)),
    )
    for member in (main, *others):
        require_tokens(member, "`eva`")
        needs |= Needs(models=require_paths(member, [DIRECT]).models)

    def translate(sentences: list[Sentence]) -> list[SentenceResult]:
        recipe = EvaRecipe(
            model=main.model,
            others=tuple(other.model for other in others),
            mappings=plan.settings.download_path / "eva",
        )
        views = [[View(plan.source, sentence.text)] for sentence in sentences]
        inputs = [decode_input(own, plan.target) for own in views]
        results = []
        for own, row in zip(views, decoded_rows(main, ENSEMBLE, recipe, inputs), strict=True):
            source = own[0].text
            if row is None:
                results.append(failed(source))
                continue
            [only] = beam_candidates(plan, source, "eva", row, own)
            results.append(SentenceResult(source, only.text, "eva", list(only.flags), [only]))
        _restore_terms(main, sentences, results)
        return results

    return translate, needs


def _restore_terms(plan: Plan, sentences: list[Sentence], results: list[SentenceResult]) -> None:
    """A vote has no beam to steer, so where it loses a term, the main model translates alone."""
    places = [place for place, result in enumerate(results) if "lost_term" in result.flags]
    views = views_of(plan, [sentences[place] for place in places], [DIRECT])
    beams = path_candidates(plan, [sentences[place].text for place in places], views)
    for result, beam in zip((results[place] for place in places), beams, strict=True):
        result.candidates += beam
        lost = partial(plan.lost_terms, result.source)
        best = min(result.candidates, key=lambda candidate: lost(candidate.text))
        result.translation, result.chosen, result.flags = best.text, best.path, list(best.flags)
