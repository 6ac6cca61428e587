"""The candidates that `auto` gathers: along a path or two, as usual, or widely.

The numbers here were chosen on development data, and are the same for every model and direction.
"""

import math
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import islice

from ...core.languages import ENGLISH
from ...core.records import DIRECT, Candidate, Sentence, SentenceResult, View, base_path
from ..plan import DEFAULT_PIVOTS, Plan
from ..stages.generate import ensemble_candidates, path_candidates, second_views, views_of
from ..stages.hops import beam_margin
from .likeness import likenesses

RUNNERS_UP = 3
FEW_RUNNERS_UP = 2
# A runner-up often wins on its scores, so a path's last hop gets this many times the usual margin.
RUNNERS_UP_MARGIN = 2
AGREEING_CHRF = 65
"""Where the first two paths are this much alike, further ones hardly improve the choice."""
WIDE_BEAM = 12
# A wide beam is there for its less likely texts, so its margin is this many times the usual one.
WIDE_MARGIN = 4
# The ensemble decodes every view at once. A narrow beam keeps most of its gain, at 2/5 of the cost.
ENSEMBLE_BEAM = 2
SPARE_PIVOTS = (*DEFAULT_PIVOTS, "por_Latn", "deu_Latn", "ita_Latn", "rus_Cyrl", "ces_Latn")
MOST_SPARE_PIVOTS = 2
FEWEST_DEFAULT_PIVOTS = 2

Views = dict[str, View]


@dataclass
class Gathered:
    """One sentence's views and candidates."""

    sentence: Sentence
    views: Views
    sound: Views
    """The views that are fit to translate from, and to judge by."""
    pool: list[Candidate]
    extras: list[Candidate] = field(default_factory=list)
    """What `widely` adds. They differ on purpose, so they say nothing about confidence."""

    @property
    def witnesses(self) -> list[View]:
        """Most trusted first: a person's translation, which settles the sense, or the source."""
        approved = {view.language for view in self.sentence.views}
        return sorted(self.sound.values(), key=lambda view: view.language not in approved)


def along(
    plan: Plan, sentences: list[Sentence], paths: list[str], runners_up: int = FEW_RUNNERS_UP
) -> list[Gathered]:
    """The first few texts of each path's beam, and nothing else."""
    views = views_of(plan, sentences, list(dict.fromkeys([DIRECT, *paths])))
    sound = list(map(_soundest, views))
    pools = _paths(plan, [sentence.text for sentence in sentences], sound, runners_up)
    return list(map(Gathered, sentences, views, sound, pools))


def as_usual(plan: Plan, sentences: list[Sentence]) -> list[Gathered]:
    """The direct path and the first pivot's, and all paths where those two disagree."""
    pivots = chosen_pivots(plan)
    if plan.settings.dry_run or not _takes_shortcuts(plan, pivots):
        return _along_all_paths(plan, sentences)
    gathered = along(plan, sentences, pivots[:1], RUNNERS_UP)
    # A person's translation is always worth its path.
    places = [i for i, one in enumerate(gathered) if one.sentence.views or not _agree(one.pool)]
    more = _along_all_paths(plan, [sentences[place] for place in places])
    for place, one in zip(places, more, strict=True):
        gathered[place] = one
    return gathered


def _takes_shortcuts(plan: Plan, pivots: list[str]) -> bool:
    """A run that keeps every beam takes none. Nor does one that chooses by its paths' votes."""
    return beam_margin(plan.settings) < math.inf and plan.can_score(pivots)


def _agree(pool: list[Candidate]) -> bool:
    firsts = _firsts(pool)
    if len(firsts) < 2 or any(candidate.flags for candidate in firsts):
        return False
    [likeness] = likenesses(firsts[0].text, [firsts[1].text])
    return likeness >= AGREEING_CHRF


def _all_views(plan: Plan, sentences: list[Sentence], pivots: list[str]) -> list[Views]:
    """The last of several pivots gives no candidates of its own, so its hop can be greedy."""
    if len(pivots) < 2 or not _takes_shortcuts(plan, pivots):
        return views_of(plan, sentences, [DIRECT, *pivots])
    searched = views_of(plan, sentences, [DIRECT, *pivots[:-1]])
    greedy = views_of(plan.revised(beam=1), sentences, pivots[-1:])
    return [first | last for first, last in zip(searched, greedy, strict=True)]


def _along_all_paths(plan: Plan, sentences: list[Sentence]) -> list[Gathered]:
    if not sentences:
        return []
    texts = [sentence.text for sentence in sentences]
    pivots = chosen_pivots(plan)
    views = _all_views(plan, sentences, pivots)
    sound = list(map(_soundest, views))
    if plan.can_score(pivots):
        # The last pivot adds as much in the ensemble and the score alone as with its own path.
        walked = [
            _first(own, max(len(pivots), 2), one) for own, one in zip(sound, sentences, strict=True)
        ]
    else:  # Without a direct path, even a faulty first hop is better than none.
        walked = [dict(own) for own in (sound if plan.can_take(DIRECT) else views)]
    pools = _paths(plan, texts, walked, RUNNERS_UP)
    _add_ensembles(plan, texts, sound, pools)
    _try_harder(plan, sentences, pivots, views, walked, pools)
    return list(map(Gathered, sentences, views, sound, pools))


def widely(plan: Plan, sentences: list[Sentence]) -> list[Gathered]:
    """All paths, and then wide beams from the source and from the first pivot.

    That pivot also gives a path through its second-best wording, and `logavg` with the source,
    which keeps what both views allow.
    """
    gathered, beam = _along_all_paths(plan, sentences), plan.settings.beam
    unsettled = [one for one in gathered if one.pool and not _is_settled(one.pool)]
    texts = [one.sentence.text for one in unsettled]
    sources = [{DIRECT: one.sound[DIRECT]} for one in unsettled]
    firsts = [dict(islice(pivots_among(one.sound).items(), 1)) for one in unsettled]
    pairs = [first and source | first for source, first in zip(sources, firsts, strict=True)]
    wide = max(WIDE_BEAM, 2 * beam)
    widened = {"beam": wide, "beam_margin": WIDE_MARGIN * beam_margin(plan.settings)}
    for found in (
        path_candidates(plan.direct.revised(**widened), texts, sources, wide),
        path_candidates(plan.revised(**widened), texts, firsts, wide),
        path_candidates(plan, texts, second_views(plan, texts, firsts), beam),
        ensemble_candidates(plan, texts, pairs, "logavg", beam),
    ):
        for one, more in zip(unsettled, found, strict=True):
            one.extras += _as_runners_up(more, one.pool + one.extras)
    return gathered


def _as_runners_up(more: list[Candidate], known: list[Candidate]) -> list[Candidate]:
    """The texts that are new to their path, numbered on from those that it has."""
    seen = {(base_path(each.path), each.text) for each in known}
    counts, new = Counter(base_path(each.path) for each in known), []
    for candidate in more:
        if (path := base_path(candidate.path), candidate.text) not in seen:
            counts[path] += 1
            number = f"#{counts[path]}" if counts[path] > 1 else ""
            new.append(replace(candidate, path=path + number))
    return new


def chosen_pivots(plan: Plan) -> list[str]:
    """English first, as a model knows it best. Spare ones make up for defaults that fall away."""
    pivots = [path for path in plan.paths if path != DIRECT]
    if plan.settings.pivots is None:
        pivots += _spare_pivots(plan, pivots)[: max(FEWEST_DEFAULT_PIVOTS - len(pivots), 0)]
    return sorted(pivots, key=lambda pivot: pivot != ENGLISH)


def _spare_pivots(plan: Plan, in_use: list[str]) -> list[str]:
    taken = {plan.source, plan.target, *in_use}
    return [code for code in SPARE_PIVOTS if code not in taken and plan.can_take(code)]


def _soundest(views: Views) -> Views:
    """The source, and the pivots whose first hop has no fault and the fewest flags.

    A candidate carries the flags of the hop that it came through, and fewer flags always win, so
    translating on from the other pivots would be wasted.
    """
    fewest = min((len(view.flags) for view in pivots_among(views).values()), default=0)
    return {
        path: view
        for path, view in views.items()
        if len(view.flags) <= fewest and not is_faulty(view)
    }


def _first(views: Views, count: int, sentence: Sentence) -> Views:
    """A person's translation is always worth its path."""
    kept = {*islice(views, count), *(view.language for view in sentence.views)}
    return {path: view for path, view in views.items() if path in kept}


def pivots_among(views: Views) -> Views:
    return {path: view for path, view in views.items() if path != DIRECT}


def _paths(
    plan: Plan, texts: list[str], views: list[Views], runners_up: int
) -> list[list[Candidate]]:
    """Each path's beam. Where all paths give one clean text, that settles it."""
    plan = plan.revised(beam_margin=RUNNERS_UP_MARGIN * beam_margin(plan.settings))
    if plan.direct is plan:  # One search for all paths takes half the steps of two.
        pools = path_candidates(plan, texts, views, runners_up)
    else:
        sources = [{DIRECT: sentence[DIRECT]} for sentence in views]
        direct = path_candidates(plan.direct, texts, sources, runners_up)
        pivoted = path_candidates(plan, texts, list(map(pivots_among, views)), runners_up)
        pools = [first + second for first, second in zip(direct, pivoted, strict=True)]
    return [_firsts(pool) if _is_settled(pool) else pool for pool in pools]


def _firsts(pool: list[Candidate]) -> list[Candidate]:
    return [candidate for candidate in pool if not candidate.is_runner_up]


def _is_settled(pool: list[Candidate]) -> bool:
    firsts = _firsts(pool)
    is_unanimous = len(firsts) > 1 and len({candidate.text for candidate in firsts}) == 1
    return is_unanimous and not any(candidate.flags for candidate in firsts)


def _add_ensembles(
    plan: Plan, texts: list[str], views: list[Views], pools: list[list[Candidate]]
) -> None:
    wanted = [
        sentence if len(sentence) > 1 and not _is_settled(pool) else {}
        for sentence, pool in zip(views, pools, strict=True)
    ]
    narrow = plan.revised(beam=min(ENSEMBLE_BEAM, plan.settings.beam))
    found = ensemble_candidates(narrow, texts, wanted, "multiavg", RUNNERS_UP)
    for pool, more in zip(pools, found, strict=True):
        pool += more


def _try_harder(
    plan: Plan,
    sentences: list[Sentence],
    pivots: list[str],
    views: list[Views],
    walked: list[Views],
    pools: list[list[Candidate]],
) -> None:
    """Where every candidate is faulty: the skipped paths, spare pivots and contrastive `maxens`."""
    places = [i for i, pool in enumerate(pools) if pool and all(map(is_faulty, pool))]
    spare = _spare_pivots(plan, pivots)[:MOST_SPARE_PIVOTS]
    troubled = [sentences[place] for place in places]
    texts = [sentence.text for sentence in troubled]
    untried = []
    for place, more in zip(places, views_of(plan, troubled, spare), strict=True):
        tried = walked[place]
        views[place] |= more
        # A hop that loops is lost, and being long, it would cost more than all the others.
        untried.append(
            {p: v for p, v in views[place].items() if p not in tried and "loop" not in v.flags}
        )
    paths = path_candidates(plan, texts, untried, RUNNERS_UP)
    all_views = [_soundest(views[place]) for place in places]
    contrastive = plan.revised(source_contrast=0.7, language_contrast=0.1)
    ensembles = ensemble_candidates(contrastive, texts, all_views, "maxens", RUNNERS_UP)
    for place, more, ensemble in zip(places, paths, ensembles, strict=True):
        pools[place] += more + ensemble


def is_faulty(translation: Candidate | View | SentenceResult) -> bool:
    """A character that the model lacks is lacking on every path, and spoils little else."""
    return any(flag != "unknown_characters" for flag in translation.flags)
