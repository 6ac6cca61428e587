"""Beams of varying width, and batches that are refilled."""

import math
from functools import cache

import pytest
import torch
from tiny_steppers import ARCHITECTURES, make_stepper, random_inputs
from transformers import LlamaConfig, LlamaForCausalLM

from pivotmt.engine.batches import Batcher, Cost
from pivotmt.engine.causal import CausalStepper
from pivotmt.engine.logits import Logits
from pivotmt.engine.rules import RULES
from pivotmt.engine.search import Problem, beam_search

SIZE, BEAM, MARGIN = 12, 4, 1.5


class Counted:
    """A stepper that notes how many rows each step computes."""

    def __init__(self, stepper):
        self.stepper, self.device, self.rows = stepper, stepper.device, []

    def begin(self, inputs, beam):
        decoding = self.stepper.begin(inputs, beam)
        step = decoding.step

        def counted(*arguments):
            logits = step(*arguments)
            self.rows.append(len(logits.states))
            return logits

        decoding.step = counted
        return decoding


def plain_search(log_probabilities, problem, end):
    """The search with a margin, one hypothesis at a time. Also how many of them it scored."""
    beams, finished, scored = [(0.0, ())], [], 0
    for length in range(len(problem.prefixes[0]), problem.max_length + 1):
        scored += len(beams)
        rows = zip(beams, log_probabilities([own for _, own in beams]), strict=True)
        steps = [(s + p, (*own, t)) for (s, own), row in rows for t, p in enumerate(row)]
        steps.sort(reverse=True)
        best = max([steps[0][0], *(mean * length for mean, _ in finished)])
        steps = [step for step in steps if step[0] >= best - MARGIN]
        is_last = length == problem.max_length
        finished += [(s / length, own) for s, own in steps[:BEAM] if is_last or own[-1] == end]
        beams = [step for step in steps if step[1][-1] != end][:BEAM]
        if not beams or len(finished) >= BEAM:
            break
    return [list(own) for _, own in sorted(finished, reverse=True)[:BEAM]], scored


@cache
def case(architecture, views):
    """A model, its problems, and what the plain search finds for them under `multiavg`."""
    if architecture == "llama":
        torch.manual_seed(0)
        sizes = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2}
        config = LlamaConfig(vocab_size=SIZE, num_hidden_layers=1, initializer_range=0.8, **sizes)
        model, end, prefix = LlamaForCausalLM(config).eval(), 2, (0,)
    else:
        build, end, prefix = ARCHITECTURES[architecture]
        model = build(SIZE)
    inputs = random_inputs(5 * views, SIZE, end)
    problems = [
        Problem(inputs[i : i + views], [prefix] * views, len(inputs[i]) + 2)
        for i in range(0, len(inputs), views)
    ]

    @torch.no_grad()
    def shares(view, written):
        if architecture == "llama":
            logits = model(torch.tensor([view + one for one in written])).logits
        else:
            given = {"decoder_input_ids": torch.tensor([prefix + one for one in written])}
            logits = model(torch.tensor([view] * len(written)), **given).logits
        return logits[:, -1].softmax(1)

    def expected(problem):
        def pooled(written):
            return (sum(shares(view, written) for view in problem.inputs) / views).log().tolist()

        return plain_search(pooled, problem, end)

    return model, end, problems, list(map(expected, problems))


@pytest.mark.parametrize("views", [1, 2])
@pytest.mark.parametrize("kind", ["tuned", "refilled", "padded", "general", "causal"])
def test_trailing_beams_are_dropped_and_not_computed(kind, views, tmp_path):
    model, end, problems, expected = case("llama" if kind == "causal" else "flan-t5", views)
    stepper = Counted(
        CausalStepper(model, [end]) if kind == "causal" else make_stepper(model, kind, tmp_path)
    )
    options = {"margin": MARGIN, "shares": [0.5] * len(problems) if kind == "refilled" else None}
    found = beam_search(stepper, problems, RULES["multiavg"], BEAM, end, **options)
    texts = [[[*one.tokens, *[end] * one.ended] for one in own] for own in found]
    assert texts == [own for own, _ in expected]
    assert sum(stepper.rows) == views * sum(scored for _, scored in expected)
    narrow, stepper.rows = sum(stepper.rows), []
    beam_search(stepper, problems, RULES["multiavg"], BEAM, end)
    assert narrow < 0.9 * sum(stepper.rows), "the margin is too wide to tell"


@pytest.mark.parametrize("margin", [math.inf, MARGIN])
@pytest.mark.parametrize("rule", ["maxens", "logavg"])
def test_refilling_takes_fewer_steps_and_changes_no_result(rule, margin, tmp_path):
    build, end, prefix = ARCHITECTURES["m2m100"]
    stepper = Counted(make_stepper(build(SIZE), "tuned", tmp_path))
    inputs = random_inputs(48, SIZE, end, longest=24)
    pairs = zip(inputs[::2], inputs[1::2], strict=True)
    problems = [Problem(pair, [prefix, (2, 5)], len(pair[0]) + 2, room=8) for pair in pairs]

    def search(some, **options):
        found = beam_search(stepper, some, RULES[rule], BEAM, end, margin=margin, **options)
        return [[(one.tokens, one.ended) for one in own] for own in found]

    in_turn = [own for start in range(0, 24, 4) for own in search(problems[start : start + 4])]
    steps, stepper.rows = len(stepper.rows), []
    assert search(problems, shares=[0.25] * 24) == in_turn
    assert len(stepper.rows) < steps and max(stepper.rows) <= 4 * 2 * BEAM
    assert search(problems[:3], shares=[2] * 3) == in_turn[:3]


class Hesitant:
    """It may end after three tokens, but more likely writes twenty, none of them certain."""

    def __init__(self, later_share):
        self.device, self.steps, self.later_share = torch.device("cpu"), 0, later_share

    def begin(self, inputs, beam):
        return self

    def step(self, tokens, rows):
        self.steps += 1
        shares = torch.full((len(rows), SIZE), 0.04)
        shares[:, 0], shares[:, 1] = {4: 0.3, 21: 9}.get(self.steps, 1e-9), 0.6
        if self.steps > 4:
            shares[:, 1] = self.later_share
        return Logits(shares.log())

    def follow(self, parents):
        pass


def test_a_translation_that_stops_halfway_does_not_end_the_search():
    problem = Problem([()], [(0,)], 30)
    [[best, short]] = beam_search(Hesitant(0.6), [problem], RULES["beam"], BEAM, 0, margin=1.0)
    assert (len(best.tokens), len(short.tokens)) == (20, 3)


def test_an_end_that_the_beam_had_no_room_for_drops_nothing():
    [[best]] = beam_search(
        Hesitant(0.1), [Problem([()], [(0,)], 30)], RULES["beam"], 1, 0, margin=1
    )
    assert len(best.tokens) == 20


def test_a_refilled_batch_that_runs_out_of_memory_is_done_in_smaller_ones():
    def work(items, shares=None):
        if len(items) > 2:
            raise MemoryError
        return items

    batcher = Batcher(torch.device("cpu"))
    assert batcher.refilling(work, range(16), lambda item: Cost(1, 10)) == list(range(16))
