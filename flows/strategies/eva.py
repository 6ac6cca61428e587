"""EVA (Xu, Lu and Zhang, 2024): models with unlike vocabularies vote on each token."""

from ...core.errors import InputError
from ...core.hop_recipes import EvaRecipe
from ...core.records import DIRECT, Sentence, SentenceResult, View
from ...core.stages import ENSEMBLE
from ...core.strategy import Strategy, failed
from ..stages.candidates import LOCAL
from ..stages.generate import beam_candidates
from ..stages.hops import decode_input, decoded_rows
from ..stages.job import Job


def eva(job: Job) -> Strategy:
    """The output is in the vocabulary of the model that takes the direct hop."""
    names = [name.removesuffix(LOCAL) for name in job.settings.sample_models]
    if not names:
        raise InputError("`eva` needs a second model beside --model. Name it in --sample-models.")
    job.direct.require_paths([DIRECT])
    main, others = job.direct.translator(job.source, job.target), list(map(job.with_model, names))
    for member in (main, *others):
        member.require_tokens("`eva`")
        member.require_paths([DIRECT])

    def translate(sentences: list[Sentence]) -> list[SentenceResult]:
        recipe = EvaRecipe(
            model=main.model,
            others=tuple(other.model for other in others),
            mappings=job.settings.download_path / "eva",
        )
        views = [[View(job.source, sentence.text)] for sentence in sentences]
        inputs = [decode_input(own, job.target) for own in views]
        results = []
        for own, row in zip(views, decoded_rows(main, ENSEMBLE, recipe, inputs), strict=True):
            source = own[0].text
            if row is None:
                results.append(failed(source))
                continue
            [only] = beam_candidates(job, source, "eva", row, own)
            results.append(SentenceResult(source, only.text, "eva", list(only.flags), [only]))
        return results

    return translate
