"""Cached calls of the translation model: hops, views, paths and ensembles.

Each function takes all of a window's sentences, and gives None where a row failed.
"""

from collections.abc import Sequence
from dataclasses import replace

from ...core.contrast import unrelated_sentence, wrong_languages
from ...core.languages import ENGLISH, arrow
from ...core.recipes import DecodeRecipe
from ...core.records import DIRECT, Candidate, Failure, Flag, Json, View, merge_flags
from ...core.stages import ENSEMBLE, GENERATE
from ...runtime.cache import Dispatch
from .job import Job

PLAIN = "beam"
"""The rule of an ordinary hop, which has one view."""

# Rows × parameters in a chunk: seconds of work for a small model, one full batch for a large.
_CHUNK_WORK = 20_000_000_000

Request = tuple[Sequence[View], str]
"""The views of one sentence, and the language to translate them into."""


def model_dispatch(job: Job, label: str, rows_per_sentence: int = 1) -> Dispatch:
    sentences = min(max(_CHUNK_WORK // job.facts.parameters, 64), 256)
    return Dispatch(label, sentences * rows_per_sentence, runtime=job.runtime)


def decode(
    job: Job, requests: Sequence[Request], rule: str = PLAIN, *, final: bool = False
) -> list[Json | None]:
    """`DecodeRecipe`'s output per request. Contrast applies to a `final` hop alone."""
    settings = job.settings
    recipe = DecodeRecipe(
        method=rule,
        model=job.model,
        beam=settings.beam,
        source_contrast=settings.source_contrast if final else 0.0,
        language_contrast=settings.language_contrast if final else 0.0,
    )
    inputs: list[Json] = [
        {"views": [[view.language, view.text] for view in views], "target": target}
        for views, target in requests
    ]
    if recipe.source_contrast:
        _add_other_sources(job, inputs)
    if recipe.language_contrast:
        for item in inputs:
            languages = wrong_languages(item["views"][0][0], item["target"])
            item["wrong_languages"] = [code for code in languages if code in job.facts.languages]
    dispatch = replace(model_dispatch(job, _label(requests)), stand_in=_stand_in)
    rows = job.run.cache.rows(GENERATE if rule == PLAIN else ENSEMBLE, recipe, inputs, dispatch)
    return [None if isinstance(row, Failure) else row for row in rows]


def views_of(job: Job, texts: Sequence[str], paths: Sequence[str]) -> list[dict[str, View]]:
    """Each sentence's view on each path. A path whose first hop failed is left out."""
    sources = [View(job.source, text) for text in texts]
    pivots = [path for path in paths if path != DIRECT]
    hops = iter(decode(job, [([source], pivot) for source in sources for pivot in pivots]))
    views: list[dict[str, View]] = []
    for source in sources:
        views.append({})
        for path in paths:
            if path == DIRECT:
                views[-1][path] = source
            elif hop := next(hops):
                flags = _flags(job, source.text, hop, path)
                views[-1][path] = View(path, hop["text"], tuple(flags), hop["score"])
    return views


def path_candidates(
    job: Job, texts: Sequence[str], views: Sequence[dict[str, View]], runners_up: int = 0
) -> list[list[Candidate]]:
    """Each view's translation, then up to `runners_up` more from its beam, as `path#2`, ..."""
    requests = [([view], job.target) for sentence in views for view in sentence.values()]
    outputs = iter(decode(job, requests, final=True))
    candidates: list[list[Candidate]] = []
    for text, sentence in zip(texts, views, strict=True):
        candidates.append([])
        for path, view in sentence.items():
            if output := next(outputs):
                via = None if path == DIRECT else view.text
                candidates[-1] += _candidates(job, text, path, output, [view], via, runners_up)
    return candidates


def ensemble_candidates(
    job: Job, texts: Sequence[str], views: Sequence[dict[str, View]], rule: str, runners_up: int = 0
) -> list[list[Candidate]]:
    """Each sentence's views decoded together under `rule`, with `runners_up` as for paths."""
    requests = [(list(sentence.values()), job.target) for sentence in views if sentence]
    outputs = iter(decode(job, requests, rule, final=True))
    return [
        _candidates(job, text, rule, output, list(sentence.values()), None, runners_up)
        if sentence and (output := next(outputs))
        else []
        for text, sentence in zip(texts, views, strict=True)
    ]


def _candidates(
    job: Job, source: str, path: str, output: Json, views: list[View], via: str | None, more: int
) -> list[Candidate]:
    inherited = _inherited_flags(job, views)
    return [
        Candidate(
            path=f"{path}#{place}" if place > 1 else path,
            text=hypothesis["text"],
            via=via,
            score=hypothesis["score"],
            flags=merge_flags(inherited, _flags(job, source, hypothesis, job.target)),
        )
        for place, hypothesis in enumerate([output, *output["runners_up"][:more]], 1)
    ]


def _inherited_flags(job: Job, views: list[View]) -> list[Flag]:
    """One sound view can rescue an ensemble, so only a flag that all of them have is inherited."""
    shared: list[Flag] = [f for f in views[0].flags if all(f in view.flags for view in views)]
    pivots = [view for view in views if view.language != job.source]
    # The source carries no flags, but a character that every hop lost is unreadable in it too.
    if pivots and all("unknown_characters" in view.flags for view in pivots):
        return merge_flags(shared, ["unknown_characters"])
    return shared


def _flags(job: Job, source: str, hypothesis: Json, language: str) -> list[Flag]:
    if hypothesis.get("stand_in"):
        return []
    return job.flags(source, hypothesis["text"], hypothesis["flags"], language=language)


def _add_other_sources(job: Job, inputs: list[Json]) -> None:
    """Give each input an unrelated sentence in its first view's language, to contrast with."""
    wanted = [(item["views"][0][0], unrelated_sentence(item["views"][0][1])) for item in inputs]
    foreign = [pair for pair in dict.fromkeys(wanted) if pair[0] != ENGLISH]
    hops = decode(job, [([View(ENGLISH, text)], language) for language, text in foreign])
    translated = {
        pair: (pair[0], hop["text"]) for pair, hop in zip(foreign, hops, strict=True) if hop
    }
    for item, pair in zip(inputs, wanted, strict=True):
        item["other_sources"] = [list(translated.get(pair, (ENGLISH, pair[1])))]


def _label(requests: Sequence[Request]) -> str:
    sources = dict.fromkeys(view.language[:3] for views, _ in requests for view in views)
    targets = dict.fromkeys(target[:3] for _, target in requests)
    return f"{'+'.join(sources)}→{'+'.join(targets)}"


def _stand_in(item: Json) -> Json:
    """About as long as the real row would be, and different on each path."""
    languages = "+".join(language[:3] for language, _ in item["views"])
    text = f"{item['views'][0][1]} {arrow(languages, item['target'])}{len(languages)}"
    return {"text": text, "score": 0.0, "flags": [], "runners_up": [], "stand_in": True}
