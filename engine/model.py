"""Translating and scoring rows of text with a loaded model."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial
from itertools import islice
from typing import NamedTuple

import torch
from cachetools import FIFOCache

from ..core.prompts import opening_of
from ..core.recipes import DecodeRecipe
from ..core.records import Failure, Flag, Json, Row
from ..core.terms import terms_in
from .batches import Batcher, Cost
from .rules import RULES, Rule
from .search import Hypothesis, Problem, beam_search
from .steering import FEWEST_ENDINGS, Goal, Steering
from .stepper import Stepper, Tokens
from .tuned import TunedStepper
from .vocabulary import Vocabulary

MOST_TOKENS = 1024
"""No supported model was trained on longer sequences. A longer input is cut, and flagged."""

# Some scripts take two and a half times English's tokens on average, and single sentences more.
_MOST_GROWTH = 3
_MOST_SCORED = 30_000

_NOT_A_NUMBER = Failure("the model's scores are not numbers; try --precision fp32")


class Forced(NamedTuple):
    """A text to score: the encoder's input, and the decoder's prefix, text and end token."""

    input: Tokens
    sequence: Tokens


class LoadedModel:
    def __init__(self, stepper: Stepper, vocabulary: Vocabulary) -> None:
        self.stepper = stepper
        self.vocabulary = vocabulary
        self.batcher = Batcher(stepper.device)
        self._most_tokens = min(MOST_TOKENS, vocabulary.positions)
        self.scored = FIFOCache[Forced, Row](_MOST_SCORED)
        """`LikelihoodRecipe`'s output for the hypotheses that were decoded last, by `Forced`."""

    def translate(
        self, recipe: DecodeRecipe, inputs: Sequence[Json], batch_size: int | None = None
    ) -> list[Row]:
        """`DecodeRecipe`'s output for each input."""
        problems, flags = zip(*map(self.problem, inputs), strict=True)
        alike: dict[tuple[Rule, int, int | None], list[int]] = defaultdict(list)
        for place, (item, problem) in enumerate(zip(inputs, problems, strict=True)):
            steered_beams = problem.goal and problem.goal.beams(recipe.beam)
            alike[_rule(recipe, item), len(problem.inputs), steered_beams].append(place)
        rows: dict[int, Row] = {}
        for (rule, views, _), places in alike.items():
            # Equal inputs end up side by side, where they share one pass of the encoder.
            places.sort(key=lambda place: (-problems[place].max_length, problems[place].inputs))
            its_problems = [problems[place] for place in places]
            found = self.search(its_problems, rule, recipe.beam, batch_size, recipe.margin)
            for place, hypotheses in zip(places, found, strict=True):
                rows[place] = self.output(hypotheses, flags[place])
                is_likelihood = views == 1 and not rule.raw and not problems[place].goal
                if is_likelihood and not isinstance(hypotheses, Failure):
                    self._remember_scores(problems[place], hypotheses)
        return [rows[place] for place in range(len(inputs))]

    def search(
        self,
        problems: Sequence[Problem],
        rule: Rule,
        beam: int,
        batch_size: int | None = None,
        margin: float | None = None,
    ) -> Sequence[list[Hypothesis] | Failure]:
        """The beam search, in batches, over problems that are sorted by length.

        Problems with glossary goals must all need the same number of beams. They take no
        margin, since a beam that places a term has to fall behind.
        """
        views, goal, end = len(problems[0].inputs), problems[0].goal, self.vocabulary.end
        beams = goal.beams(beam) if goal else beam
        margin = math.inf if margin is None or goal else margin
        usual_beams = min(beams, math.ceil(1 + margin)) if margin < math.inf else beams
        is_screened = isinstance(self.stepper, TunedStepper) and self.stepper.is_screened
        is_dense = not (rule.is_sparse(views) or is_screened)
        logits_bytes = 12 * self.stepper.vocabulary_size if is_dense else 0

        def cost(problem: Problem) -> Cost:
            tokens = beams * problem.max_length
            if isinstance(self.stepper, TunedStepper):
                tokens = self.stepper.cached_tokens(beams, problem)
            cache_bytes = tokens * self.stepper.cache_bytes_per_token
            return Cost(views * usual_beams, views * (cache_bytes + beams * logits_bytes))

        def steered(batch: Sequence[Problem]) -> list[list[Hypothesis]]:
            endings = max(beam, FEWEST_ENDINGS)
            steering = Steering([each.goal for each in batch], rule, views, beams, endings, end)
            found = beam_search(self.stepper, batch, rule, endings, end, steering)
            return [hypotheses[:beam] for hypotheses in found]

        if goal:
            return self.batcher.map(steered, problems, cost, batch_size)
        free = partial(
            beam_search, self.stepper, rule=rule, beam=beam, end_token=end, margin=margin
        )
        if isinstance(self.stepper, TunedStepper) and self.stepper.refills:
            return self.batcher.refilling(free, problems, cost, batch_size)
        return self.batcher.map(free, problems, cost, batch_size)

    def likelihoods(self, inputs: Sequence[Json], batch_size: int | None = None) -> list[Row]:
        """`LikelihoodRecipe`'s output for each input."""
        pairs = self.forced_pairs(inputs)
        rows = {pair: row for pair in pairs if (row := self.scored.get(pair))}
        new = self._scored_in_batches([pair for pair in pairs if pair not in rows], batch_size)
        for pair, one in new.items():
            rows[pair] = one if isinstance(one, Failure) else _likelihood(sum(one), len(one))
        return [rows[pair] for pair in pairs]

    def joint_likelihoods(self, inputs: Sequence[Json], batch_size: int | None = None) -> list[Row]:
        """`JointLikelihoodRecipe`'s output for each input."""
        pairs = self.forced_pairs([item | {"given": v} for item in inputs for v in item["views"]])
        scores = self._scored_in_batches(pairs, batch_size)
        found = (scores[pair] for pair in pairs)
        return [_joint_likelihood(list(islice(found, len(item["views"])))) for item in inputs]

    def _scored_in_batches(
        self, pairs: Sequence[Forced], batch_size: int | None
    ) -> dict[Forced, list[float] | Failure]:
        # A CPU is fastest on few enough tokens that their states stay in its caches.
        tokens_per_row = 2 if self.stepper.device.type == "cpu" else 16

        def cost(pair: Forced) -> Cost:
            tokens = len(pair.input) + len(pair.sequence)
            rows = max(tokens // tokens_per_row, 1)
            return Cost(rows, tokens * self.stepper.cache_bytes_per_token)

        order = sorted(
            dict.fromkeys(pairs), key=lambda one: (-len(one.input), one.input, -len(one.sequence))
        )
        found = self.batcher.map(self.token_scores, order, cost, batch_size)
        return dict(zip(order, found, strict=True))

    def forced_pairs(self, inputs: Sequence[Json]) -> list[Forced]:
        encoder_input = cache(self.vocabulary.encoder_input)
        text_tokens = cache(self.vocabulary.text_tokens)
        pairs = []
        for item in inputs:
            (source, given), (target, text) = item["given"], item["text"]
            sequence = (*self.vocabulary.decoder_prefix(target), *text_tokens(text))
            tokens = self._cut(encoder_input(given, source, target))
            pairs.append(Forced(tokens, self._cut((*sequence, self.vocabulary.end))))
        return pairs

    @torch.inference_mode()
    def token_scores(self, pairs: Sequence[Forced]) -> list[list[float]]:
        """The log-probability of each token after the prefix, the end token included."""
        prefix = 1 + self.vocabulary.family.forces_target
        inputs, outputs = zip(*pairs, strict=True)
        scores = iter(self.stepper.force(inputs, outputs, prefix).tolist())
        return [list(islice(scores, len(output) - prefix)) for output in outputs]

    def _remember_scores(self, problem: Problem, hypotheses: list[Hypothesis]) -> None:
        (given,), (prefix,) = problem.inputs, problem.prefixes
        for score, tokens, ended in hypotheses:
            if ended:  # The search divided by a length that counts the forced tokens.
                row = _likelihood(score * (len(prefix) + len(tokens)), len(tokens) + 1)
                self.scored.setdefault(Forced(given, (*prefix, *tokens, self.vocabulary.end)), row)

    def problem(self, item: Json) -> tuple[Problem, list[Flag]]:
        """What to search for one of `DecodeRecipe`'s inputs, and any flags on the input itself."""
        vocabulary, target = self.vocabulary, item["target"]
        rows = [(*view, target) for view in [*item["views"], *item.get("other_sources", [])]]
        rows += [(*item["views"][0], wrong) for wrong in item.get("wrong_languages", [])]
        terms = terms_in(item)
        advice = opening_of(item)
        inputs = [vocabulary.encoder_input(text, source, to, advice) for source, text, to in rows]
        goal = Goal(terms, target, vocabulary) if terms else None
        goal = goal if goal and goal.terms else None
        views = inputs[: len(item["views"])]
        flags: list[Flag] = []
        if all(len(tokens) > self._most_tokens for tokens in views):
            flags.append("truncated")
        if all(vocabulary.unknown in tokens for tokens in views):
            flags.append("unknown_characters")
        cap = vocabulary.family.length_ratio * max(map(len, views)) + 10
        cap = min(cap + (goal.length if goal else 0), self._most_tokens - 1)
        prefixes = [vocabulary.decoder_prefix(to) for _, _, to in rows]
        room = min(_MOST_GROWTH * cap, self._most_tokens - 1) - cap
        return Problem([self._cut(tokens) for tokens in inputs], prefixes, cap, room, goal), flags

    def _cut(self, tokens: Tokens) -> Tokens:
        most = self._most_tokens
        return tokens if len(tokens) <= most else (*tokens[: most - 1], tokens[-1])

    def output(self, hypotheses: list[Hypothesis] | Failure, input_flags: list[Flag]) -> Row:
        """`DecodeRecipe`'s output for a search's hypotheses."""
        if isinstance(hypotheses, Failure):
            return hypotheses
        if not hypotheses:
            return _NOT_A_NUMBER
        found: dict[str, Json] = {}
        for hypothesis in hypotheses:
            flags = set(input_flags)
            if not hypothesis.ended:
                flags.add("truncated")
            if self.vocabulary.unknown in hypothesis.tokens:
                flags.add("unknown_characters")
            text = self.vocabulary.text(hypothesis.tokens)
            entry = {"text": text, "score": round(hypothesis.score, 6), "flags": sorted(flags)}
            found.setdefault(text, entry)
        best, *others = found.values()
        return best | {"tokens": len(hypotheses[0].tokens) + 1, "runners_up": others}


def _likelihood(total: float, tokens: int) -> Row:
    mean = total / tokens
    return {"score": round(mean, 6), "tokens": tokens} if math.isfinite(mean) else _NOT_A_NUMBER


def _joint_likelihood(by_view: list[list[float] | Failure]) -> Row:
    if failure := next((scores for scores in by_view if isinstance(scores, Failure)), None):
        return failure
    tokens = torch.tensor(by_view).logsumexp(0) - math.log(len(by_view))  # from [views, tokens]
    return _likelihood(tokens.sum().item(), len(tokens))


def _rule(recipe: DecodeRecipe, item: Json) -> Rule:
    others, wrong = len(item.get("other_sources", [])), len(item.get("wrong_languages", []))
    weights = (recipe.source_contrast / max(others, 1),) * others
    return RULES[recipe.method].contrasted(weights + (recipe.language_contrast,) * wrong)
