"""The default: many candidates from the one model, judged by that model and by the guards.

The numbers here were chosen on development data, and are the same for every model and direction.
"""

from itertools import islice

from ...core.languages import ENGLISH
from ...core.records import DIRECT, Candidate, Sentence, SentenceResult, View, merge_flags
from ...core.strategy import Strategy, failed
from ...methods.confidence import confidence
from ..stages.generate import ensemble_candidates, path_candidates, views_of
from ..stages.job import DEFAULT_PIVOTS, Job
from ..stages.paths import paths_of
from .consensus import by_consensus
from .judging import judge

RUNNERS_UP = 3
# The ensemble decodes every view at once. A narrow beam keeps most of its gain, at 2/5 of the cost.
ENSEMBLE_BEAM = 2
SPARE_PIVOTS = (*DEFAULT_PIVOTS, "por_Latn", "deu_Latn", "ita_Latn", "rus_Cyrl", "ces_Latn")
MOST_SPARE_PIVOTS = 2
FEWEST_DEFAULT_PIVOTS = 2

Views = dict[str, View]


def auto(job: Job) -> Strategy:
    job.require_model()
    job.direct.require_model()

    def translate(sentences: list[Sentence]) -> list[SentenceResult]:
        texts = [sentence.text for sentence in sentences]
        pivots = _chosen_pivots(job)
        views = views_of(job, sentences, [DIRECT, *pivots])
        sound = list(map(_soundest, views))
        is_judged = job.can_score(pivots)
        if is_judged:
            # The last pivot adds as much in the ensemble and the score alone as with its own path.
            walked = [
                _first(own, max(len(pivots), 2), one)
                for own, one in zip(sound, sentences, strict=True)
            ]
        else:  # Without a direct path, even a faulty first hop is better than none.
            walked = [dict(own) for own in (sound if job.can_take(DIRECT) else views)]
        pools = _paths(job, texts, walked)
        _add_ensembles(job, texts, sound, pools)
        _try_harder(job, sentences, pivots, views, walked, pools)
        witnesses = list(map(_witnesses, sentences, sound))
        ranked = judge(job, witnesses, pools) if is_judged else list(map(by_consensus, pools))
        return list(map(_result, texts, ranked, pools, views))

    return translate


def _chosen_pivots(job: Job) -> list[str]:
    """English first, as a model knows it best. Spare ones make up for defaults that fall away."""
    pivots = [path for path in paths_of(job) if path != DIRECT]
    if job.settings.pivots is None:
        pivots += _spare_pivots(job, pivots)[: max(FEWEST_DEFAULT_PIVOTS - len(pivots), 0)]
    return sorted(pivots, key=lambda pivot: pivot != ENGLISH)


def _spare_pivots(job: Job, in_use: list[str]) -> list[str]:
    taken = {job.source, job.target, *in_use}
    return [code for code in SPARE_PIVOTS if code not in taken and job.can_take(code)]


def _soundest(views: Views) -> Views:
    """The source, and the pivots whose first hop has no fault and the fewest flags.

    A candidate carries the flags of the hop that it came through, and fewer flags always win, so
    translating on from the other pivots would be wasted.
    """
    fewest = min((len(view.flags) for view in _pivots(views).values()), default=0)
    return {
        path: view
        for path, view in views.items()
        if len(view.flags) <= fewest and not _is_faulty(view)
    }


def _first(views: Views, count: int, sentence: Sentence) -> Views:
    """A person's translation is always worth its path."""
    kept = {*islice(views, count), *(view.language for view in sentence.views)}
    return {path: view for path, view in views.items() if path in kept}


def _witnesses(sentence: Sentence, views: Views) -> list[View]:
    """The most trusted first: a person's translation, which settles the sense, or the source."""
    approved = {view.language for view in sentence.views}
    return sorted(views.values(), key=lambda view: view.language not in approved)


def _pivots(views: Views) -> Views:
    return {path: view for path, view in views.items() if path != DIRECT}


def _paths(job: Job, texts: list[str], views: list[Views]) -> list[list[Candidate]]:
    """Each path's beam. Where all paths give one clean text, that settles it."""
    sources = [{DIRECT: sentence[DIRECT]} for sentence in views]
    direct = path_candidates(job.direct, texts, sources, RUNNERS_UP)
    pivoted = path_candidates(job, texts, list(map(_pivots, views)), RUNNERS_UP)
    pools = [first + second for first, second in zip(direct, pivoted, strict=True)]
    return [_firsts(pool) if _is_settled(pool) else pool for pool in pools]


def _firsts(pool: list[Candidate]) -> list[Candidate]:
    return [candidate for candidate in pool if not candidate.is_runner_up]


def _is_settled(pool: list[Candidate]) -> bool:
    firsts = _firsts(pool)
    is_unanimous = len(firsts) > 1 and len({candidate.text for candidate in firsts}) == 1
    return is_unanimous and not any(candidate.flags for candidate in firsts)


def _add_ensembles(
    job: Job, texts: list[str], views: list[Views], pools: list[list[Candidate]]
) -> None:
    wanted = [
        sentence if len(sentence) > 1 and not _is_settled(pool) else {}
        for sentence, pool in zip(views, pools, strict=True)
    ]
    narrow = job.revised(beam=min(ENSEMBLE_BEAM, job.settings.beam))
    found = ensemble_candidates(narrow, texts, wanted, "multiavg", RUNNERS_UP)
    for pool, more in zip(pools, found, strict=True):
        pool += more


def _try_harder(
    job: Job,
    sentences: list[Sentence],
    pivots: list[str],
    views: list[Views],
    walked: list[Views],
    pools: list[list[Candidate]],
) -> None:
    """Where every candidate is faulty: the skipped paths, spare pivots and contrastive `maxens`."""
    places = [i for i, pool in enumerate(pools) if pool and all(map(_is_faulty, pool))]
    spare = _spare_pivots(job, pivots)[:MOST_SPARE_PIVOTS]
    troubled = [sentences[place] for place in places]
    texts = [sentence.text for sentence in troubled]
    untried = []
    for place, more in zip(places, views_of(job, troubled, spare), strict=True):
        tried = walked[place]
        views[place] |= more
        # A hop that loops is lost, and being long, it would cost more than all the others.
        untried.append(
            {p: v for p, v in views[place].items() if p not in tried and "loop" not in v.flags}
        )
    paths = path_candidates(job, texts, untried, RUNNERS_UP)
    all_views = [_soundest(views[place]) for place in places]
    contrastive = job.revised(source_contrast=0.7, language_contrast=0.1)
    ensembles = ensemble_candidates(contrastive, texts, all_views, "maxens", RUNNERS_UP)
    for place, more, ensemble in zip(places, paths, ensembles, strict=True):
        pools[place] += more + ensemble


def _is_faulty(translation: Candidate | View) -> bool:
    """A character that the model lacks is lacking on every path, and spoils little else."""
    return any(flag != "unknown_characters" for flag in translation.flags)


def _result(
    source: str, ranked: list[Candidate], pool: list[Candidate], views: Views
) -> SentenceResult:
    if not ranked:
        return failed(source)
    best = ranked[0]
    flags = merge_flags(best.flags, ["failed"] if best.score is None else [])
    trust = _confidence(source, best, pool, views)
    return SentenceResult(source, best.text, best.path, flags, ranked, trust, [*views.values()])


def _confidence(source: str, best: Candidate, pool: list[Candidate], views: Views) -> float:
    if best.score is None:
        return 0.0
    hop_score = next((view.score for view in _pivots(views).values()), None)
    texts = [candidate.text for candidate in pool]
    value = confidence(source, best.text, texts, best.score, hop_score)
    return round(value / 2 if _is_faulty(best) else value, 4)
