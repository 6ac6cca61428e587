"""Views of a sentence, and the candidates that paths, ensembles and sampling make of them.

Each function takes all of a window's sentences, and leaves out what failed.
"""

from collections.abc import Sequence
from dataclasses import replace

from ...core.hop_recipes import SampleRecipe
from ...core.records import DIRECT, Candidate, Flag, Json, Sentence, View, merge_flags
from ...core.stages import GENERATE
from ..plan import Plan
from .decisions import add_decisions
from .hops import ViewWithExamples, decode, decode_input, decoded_rows


def views_of(
    plan: Plan, sentences: Sequence[Sentence], paths: Sequence[str]
) -> list[dict[str, View]]:
    """Each sentence's view on each path: a person's translation, or else the first hop's."""
    given = [
        {view.language: replace(view, original=each.text) for view in each.views}
        | {DIRECT: _source_view(plan, each)}
        for each in sentences
    ]
    requests = [([own[DIRECT]], path) for own in given for path in paths if path not in own]
    hops = iter(decode(plan, requests))
    views: list[dict[str, View]] = []
    for own in given:
        views.append({})
        for path in paths:
            if path in own:
                views[-1][path] = own[path]
            elif hop := next(hops):
                source = own[DIRECT].text
                flags = _flags(plan, source, hop, path)
                views[-1][path] = View(path, hop["text"], tuple(flags), hop["score"], source)
    return views


def second_views(
    plan: Plan, texts: Sequence[str], views: Sequence[dict[str, View]]
) -> list[dict[str, View]]:
    """For each pivot's view, the second-best text of its hop, if that is as sound as the best.

    A person's translation, which has no score, has no second.
    """
    asked = [(i, view) for i, own in enumerate(views) for view in own.values()]
    asked = [(place, view) for place, view in asked if view.score is not None]
    requests = [([View(plan.source, texts[i], original=texts[i])], v.language) for i, v in asked]
    seconds: list[dict[str, View]] = [{} for _ in texts]
    for (place, view), hop in zip(asked, decode(plan, requests), strict=True):
        for second in _counted(hop, 2)["runners_up"][:1] if hop else []:
            if set(_flags(plan, texts[place], second, view.language)) <= set(view.flags):
                seconds[place][view.language] = replace(view, text=second["text"])
    return seconds


def _source_view(plan: Plan, sentence: Sentence) -> View:
    text = sentence.text
    if sentence.examples:
        return ViewWithExamples(plan.source, text, original=text, examples=sentence.examples)
    return View(plan.source, text, original=text)


def path_candidates(
    plan: Plan, texts: Sequence[str], views: Sequence[dict[str, View]], runners_up: int = 0
) -> list[list[Candidate]]:
    """Each view's translation, then up to `runners_up` more from its beam, as `path#2`, ..."""
    if any(DIRECT in sentence for sentence in views) and not plan.can_take(DIRECT):
        views = [{path: own[path] for path in own if path != DIRECT} for own in views]
    requests = [([view], plan.target) for sentence in views for view in sentence.values()]
    outputs = iter(decode(plan, requests, final=True))
    candidates: list[list[Candidate]] = []
    for text, sentence in zip(texts, views, strict=True):
        candidates.append([])
        for path, view in sentence.items():
            if output := next(outputs):
                via = None if path == DIRECT else view.text
                candidates[-1] += beam_candidates(plan, text, path, output, [view], via, runners_up)
    return candidates


def ensemble_candidates(
    plan: Plan,
    texts: Sequence[str],
    views: Sequence[dict[str, View]],
    rule: str,
    runners_up: int = 0,
) -> list[list[Candidate]]:
    """Each sentence's views decoded together under `rule`, with `runners_up` as for paths.

    A sentence gets none unless one model with tokens takes the last hop of all its views.
    """
    owners = [
        plan.for_ensemble(view.language for view in sentence.values()) if sentence else None
        for sentence in views
    ]
    places = [place for place, owner in enumerate(owners) if owner]
    requests = [(list(views[place].values()), plan.target) for place in places]
    beams: list[list[Candidate]] = [[] for _ in texts]
    outputs = decode(plan, requests, rule, final=True)
    for place, (own, _), output in zip(places, requests, outputs, strict=True):
        if output:
            beams[place] = beam_candidates(plan, texts[place], rule, output, own, None, runners_up)
    for owner in set(owners) - {None} if plan.settings.explain else ():
        assert owner
        theirs = [place for place in places if owners[place] is owner]
        add_decisions(owner, [(each, views[p]) for p in theirs for each in beams[p]])
    return beams


def sampled_candidates(
    plan: Plan, texts: Sequence[str], path: str, samples: int, temperature: float = 1.0
) -> list[list[Candidate]]:
    """Direct translations drawn from `plan`'s own model, as `path`, `path#2`, ..."""
    recipe = SampleRecipe(model=plan.model, samples=samples, temperature=temperature)
    views = [[View(plan.source, text)] for text in texts]
    outputs = decoded_rows(
        plan, GENERATE, recipe, [decode_input(own, plan.target) for own in views]
    )
    return [
        beam_candidates(plan, text, path, _counted(output, samples), own, None, samples)
        if output
        else []
        for text, own, output in zip(texts, views, outputs, strict=True)
    ]


def _counted(output: Json, samples: int) -> Json:
    """A dry run's stand-in needs as many texts as later stages will be given."""
    if not output.get("stand_in"):
        return output
    more = [output | {"text": f"{output['text']} {number}"} for number in range(1, samples)]
    return output | {"runners_up": more}


def beam_candidates(
    plan: Plan,
    source: str,
    path: str,
    output: Json,
    views: list[View],
    via: str | None = None,
    more: int = 0,
) -> list[Candidate]:
    """A decoded row's best text, and up to `more` of its runners-up."""
    inherited = _inherited_flags(plan, views)
    return [
        Candidate(
            path=f"{path}#{place}" if place > 1 else path,
            text=hypothesis["text"],
            via=via,
            score=hypothesis["score"],
            flags=merge_flags(inherited, _flags(plan, source, hypothesis, plan.target)),
        )
        for place, hypothesis in enumerate([output, *output["runners_up"][:more]], 1)
    ]


def _inherited_flags(plan: Plan, views: list[View]) -> list[Flag]:
    """One sound view can rescue an ensemble, so only a flag that all of them have is inherited."""
    shared: list[Flag] = [f for f in views[0].flags if all(f in view.flags for view in views)]
    # The last hop is asked for the terms anew, and may bring back one that a pivot lost.
    shared = [flag for flag in shared if flag != "lost_term"]
    pivots = [view for view in views if view.language != plan.source]
    # The source carries no flags, but a character that every hop lost is unreadable in it too.
    if pivots and all("unknown_characters" in view.flags for view in pivots):
        return merge_flags(shared, ["unknown_characters"])
    return shared


def _flags(plan: Plan, source: str, hypothesis: Json, language: str) -> list[Flag]:
    if hypothesis.get("stand_in"):
        return []
    return plan.flags(source, hypothesis["text"], hypothesis["flags"], language=language)
