"""Choosing a search's beams so that its translations hold a glossary's terms.

This is dynamic beam allocation (Post and Vilar, 2018; Hu et al., 2019). Continuations fall into
*banks* by how far they are with the terms, and each bank keeps its best. So the model's own
scores choose where a term goes, and only a hypothesis that holds every term may end. Progress is
read from the text and not from tokens, which lets the model inflect a term.

A model that prefers another word, a *rival*, would keep that and add the term elsewhere. So a
rival is forbidden, and the term inherits its score wherever it would have begun.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor

from ..core.languages import uses_spaces
from ..core.terms import Term
from ..text.inflection import fold
from ..text.terms import holds, rest_of
from .logits import Logits
from .rules import Rule
from .search import Beams
from .stepper import Tokens
from .vocabulary import Vocabulary

FEWEST_ENDINGS = 4
"""A search that stopped at fewer might miss the hypothesis that places a term last."""
_MOST_BEAMS = 24
_FREE_TOKENS = 3
"""Each beam offers so many of its best tokens, whatever they do for the terms."""
_CLOSING_TOKENS = 8
"""Just after a term, a beam offers more, since its best few may all make it another word."""
_SEARCHED_TOKENS = 32
"""Among this many of a beam's best tokens, any that advances a term is offered too."""
_INFLECTION_MARGIN = 2.0
"""Such a token is dropped if it scores this far below every token of the terms as typed."""
_BROKEN = "\ufffd"


class _Progress(NamedTuple):
    """How far a hypothesis is with its terms. A set of terms is a mask of bits."""

    tail: str = ""
    """The last words, as many as the longest term has."""
    settled: int = 0
    """The terms in words that are complete."""
    met: int = 0
    """The settled terms, and any in the last word, which a further token may still change."""
    rests: tuple[Tokens, ...] = ()
    """For each term that it is in the middle of, the tokens that would complete it."""
    broken: Tokens = ()
    """Tokens that so far spell only part of a character."""

    @property
    def bank(self) -> tuple[int, int]:
        return self.met.bit_count(), min(map(len, self.rests), default=0)


class _Continuation(NamedTuple):
    score: float
    parent: int
    token: int
    progress: _Progress


class Goal:
    """One sentence's terms, without those that the vocabulary cannot spell."""

    def __init__(self, terms: Sequence[Term], language: str, vocabulary: Vocabulary) -> None:
        self._language, self._vocabulary = language, vocabulary
        self._piece, self._tokens_after = cache(vocabulary.piece), cache(self._spell_after)
        self._met_in, self._rests_of = cache(self._find_met), cache(self._find_rests)
        self.after, self.next_tokens = cache(self._after), cache(self._next_tokens)
        self.may_start = cache(self._may_start)
        self._is_whole, self._begins_rival = cache(self._find_whole), cache(self._find_rival)
        self.terms = [term for term in terms if self._is_spelled(term)]
        rivals = tuple(rival for term in self.terms for rival in term.rivals)
        self.has_rival = cache(lambda tail: holds(Term("", rivals), tail, language))
        wordings = [*rivals, *(wording for term in self.terms for wording in term.wordings)]
        self._words = max((wording.count(" ") + 1 for wording in wordings), default=1)
        self._initials = {fold(w)[:2] for term in self.terms for w in term.wordings}
        self.length = sum(len(self._tokens_after("a", f" {t.wordings[0]}")) for t in self.terms)

    def beams(self, beam: int) -> int:
        """One more beam for each token of the terms, rounded up so that sentences share a batch."""
        return max(min(4 * math.ceil((beam + self.length) / 4), _MOST_BEAMS), beam)

    def is_reached(self, progress: _Progress) -> bool:
        return progress.met.bit_count() == len(self.terms)

    def _after(self, progress: _Progress, token: int) -> _Progress:
        tail, settled, broken = progress.tail, progress.settled, (*progress.broken, token)
        piece = self._vocabulary.spelled(list(broken)) if progress.broken else self._piece(token)
        if piece.endswith(_BROKEN) and len(broken) < 4:
            piece = ""
        else:
            broken = ()
        if piece[:1].isspace():
            settled = progress.met
            tail = " ".join((tail + piece).split(" ")[-self._words :])
        else:
            tail += piece
        met = settled | self._met_in(tail)
        begun = [rest[1:] for rest in self._ways_on(progress) if rest[0] == token and rest[1:]]
        rests = tuple(begun) if begun and met == progress.met else self._rests_of(tail, met)
        return _Progress(tail, settled, met, rests, broken)

    def _next_tokens(self, progress: _Progress) -> set[int]:
        # Offer a full stop after a term, since a model may otherwise only lengthen a strange name.
        stop = self._tokens_after("a", ".")[:1] if progress.met != progress.settled else ()
        return {*stop, *(rest[0] for rest in self._ways_on(progress))}

    def _may_start(self, token: int) -> bool:
        start = fold(self._piece(token).strip())[:2]
        return any(initial.startswith(start) for initial in self._initials)

    def _ways_on(self, progress: _Progress) -> list[Tokens]:
        """The rest of each term that it has begun, and the whole of each that it lacks."""
        unmet = self._unmet(progress.met)
        return [*progress.rests, *(way for t in unmet for way in self._spellings(t, progress))]

    def _spellings(self, term: Term, progress: _Progress) -> list[Tokens]:
        wording = term.wordings[0]
        if not progress.tail:
            opening = wording if term.is_name else wording[0].upper() + wording[1:]
            ways = [self._tokens_after("", opening)]
        else:
            ways = [self._tokens_after("a", f" {wording}")]
            if not uses_spaces(self._language):
                ways.append(self._tokens_after(",", wording))
        return [way for way in ways if way]

    def inherit(self, progress: _Progress, offered: dict[int, float]) -> None:
        """Raise the tokens that begin a term until their best is level with its rival's best."""
        for term in filter(lambda term: term.rivals, self._unmet(progress.met)):
            starts = {way[0] for way in self._spellings(term, progress)}
            heirs = [t for t in offered if t in starts or self._is_whole(term, t)]
            rivals = [offered[t] for t in offered if self._begins_rival(term, t, not progress.tail)]
            if heirs and rivals:
                gain = max(rivals) - max(offered[token] for token in heirs)
                for token in heirs if 0 < gain < math.inf else ():
                    offered[token] += gain

    def _find_whole(self, term: Term, token: int) -> bool:
        return holds(term, self._piece(token), self._language)

    def _find_rival(self, term: Term, token: int, is_first: bool) -> bool:
        piece = self._piece(token)
        if not (is_first or piece[:1].isspace()) and uses_spaces(self._language):
            return False
        start = fold(piece.strip())
        is_begun = len(start) > 1 and any(fold(rival).startswith(start) for rival in term.rivals)
        return is_begun or holds(Term("", term.rivals), piece, self._language)

    def _unmet(self, met: int) -> list[Term]:
        return [term for bit, term in enumerate(self.terms) if not met >> bit & 1]

    def _find_met(self, tail: str) -> int:
        return sum(holds(term, tail, self._language) << bit for bit, term in enumerate(self.terms))

    def _find_rests(self, tail: str, met: int) -> tuple[Tokens, ...]:
        texts = (rest_of(term, tail, self._language) for term in self._unmet(met))
        return tuple(filter(None, (self._tokens_after(",", text) for text in texts if text)))

    def _spell_after(self, before: str, text: str) -> Tokens:
        """The tokens of `text` when it follows `before`; none if a token spans the two."""
        start = self._vocabulary.text_tokens(before) if before else []
        tokens = self._vocabulary.text_tokens(before + text)
        return tuple(tokens[len(start) :]) if tokens[: len(start)] == start else ()

    def _is_spelled(self, term: Term) -> bool:
        tokens = self._vocabulary.text_tokens(term.wordings[0])
        return holds(term, self._vocabulary.text(tokens), self._language)


class Steering:
    """The search's `Chooser` for one batch of sentences, each with its goal."""

    def __init__(
        self, goals: Sequence[Goal], rule: Rule, views: int, beams: int, endings: int, end: int
    ) -> None:
        self._goals, self._rule, self._views = list(goals), rule, views
        self.beams, self._endings, self._end = beams, endings, end
        self._kept = [[_Continuation(0.0, 0, 0, _Progress())] for _ in goals]

    def choose(self, logits: Logits, scores: Tensor) -> tuple[Beams, Beams]:
        wanted = [
            [sorted(goal.next_tokens(each.progress)) for each in kept]
            for goal, kept in zip(self._goals, self._kept, strict=True)
        ]
        forced = self._scores_of(logits, wanted, scores.shape[1])
        steps, tokens = self._rule.best(logits, len(scores), self._views, _SEARCHED_TOKENS)
        steps, order = steps.topk(min(_SEARCHED_TOKENS, steps.shape[2]))
        offers = zip(scores.tolist(), steps.tolist(), tokens.gather(2, order).tolist(), strict=True)
        leading = []
        for row, (goal, offer) in enumerate(zip(self._goals, offers, strict=True)):
            found = self._continuations(goal, self._kept[row], *offer, forced[row])
            most = max((each.progress.met.bit_count() for each in found), default=0)
            leading.append([each for each in found if each.progress.met.bit_count() == most])
            self._kept[row] = _allocated([c for c in found if c.token != self._end], self.beams)
        device = scores.device
        return _as_beams(leading, self._endings, device), _as_beams(self._kept, self.beams, device)

    def keep(self, rows: Sequence[int]) -> None:
        self._goals, self._kept = [self._goals[r] for r in rows], [self._kept[r] for r in rows]

    def _continuations(
        self,
        goal: Goal,
        kept: list[_Continuation],
        scores: list[float],
        steps: list[list[float]],
        tokens: list[list[int]],
        forced: list[dict[int, float]],
    ) -> list[_Continuation]:
        """What one sentence's beams may go on with, best first."""
        found = []
        for parent, (_, _, _, progress) in enumerate(kept):
            offered, is_reached = forced[parent], goal.is_reached(progress)
            free = _FREE_TOKENS if progress.met == progress.settled else _CLOSING_TOKENS
            floor = min(offered.values(), default=0.0) - _INFLECTION_MARGIN
            for rank, (token, step) in enumerate(zip(tokens[parent], steps[parent], strict=True)):
                if token == self._end:
                    # Its bank may be nearly empty, and would let any fragment end.
                    if is_reached and rank == 0:
                        found.append(_Continuation(scores[parent] + step, parent, token, progress))
                elif rank < free:
                    offered[token] = step
                elif is_reached or step < floor:
                    break
                elif progress.rests or goal.may_start(token):
                    after = goal.after(progress, token)
                    if after.rests or after.met & ~progress.met:
                        offered[token] = step
            goal.inherit(progress, offered)
            found += [
                _Continuation(scores[parent] + step, parent, token, goal.after(progress, token))
                for token, step in offered.items()
            ]
        allowed = (
            c for c in found if math.isfinite(c.score) and not goal.has_rival(c.progress.tail)
        )
        return sorted(allowed, key=lambda each: -each.score)

    def _scores_of(
        self, logits: Logits, wanted: list[list[list[int]]], beams: int
    ) -> list[list[dict[int, float]]]:
        """The rule's score for the wanted tokens of each sentence's beams."""
        views, device = self._views, logits.states.device
        asked = [
            (sentence * views * beams + beam, token)
            for sentence, own in enumerate(wanted)
            for beam, tokens in enumerate(own)
            for token in tokens
        ]
        found = iter(())
        if asked:
            firsts, tokens = torch.tensor(asked, device=device).unbind(1)
            rows = firsts[:, None] + beams * torch.arange(views, device=device)  # [asked, views]
            unread = replace(logits, states=logits.states.clone())  # Reading may overwrite them.
            by_view = unread.of(rows.flatten(), tokens.repeat_interleave(views)).view(-1, views)
            found = iter(self._rule.score(by_view).tolist())
        return [[{token: next(found) for token in tokens} for tokens in own] for own in wanted]


def _allocated(found: list[_Continuation], beams: int) -> list[_Continuation]:
    """The best of each bank, then further ones, mostly from banks that are between terms."""
    counts: Counter[tuple[int, int]] = Counter()
    turns = []
    for each in found:
        met, to_go = bank = each.progress.bank
        turns.append((counts[bank] * (4 if to_go else 1), to_go > 0, -met, to_go))
        counts[bank] += 1
    order = sorted(range(len(found)), key=turns.__getitem__)
    # However many banks there are, the one that is furthest must go on, or none might arrive.
    furthest = min(order, key=lambda i: (turns[i][2], turns[i][3] or math.inf, i), default=None)
    order.sort(key=lambda place: place != furthest)
    return [found[place] for place in sorted(order[:beams])]


def _as_beams(rows: list[list[_Continuation]], size: int, device: torch.device) -> Beams:
    filler = _Continuation(-math.inf, 0, 0, _Progress())
    rows = [[*row[:size], *[filler] * (size - len(row))] for row in rows]
    scores, parents, tokens = (
        torch.tensor([[each[field] for each in row] for row in rows], device=device)
        for field in range(3)
    )
    return Beams(scores, parents, tokens)
