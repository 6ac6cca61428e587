"""The search and both steppers, against transformers and against brute force."""

import itertools
import math

import pytest
import torch
from tiny_steppers import ARCHITECTURES, make_stepper, random_inputs
from tiny_translators import tiny_m2m100

from pivotmt.engine.logits import Logits, top_of_rows
from pivotmt.engine.rules import RULES
from pivotmt.engine.search import Problem, beam_search


@pytest.mark.parametrize("kind", ["general", "tuned", "padded"])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("beam", [1, 4])
def test_one_view_equals_transformers(architecture, kind, beam, tmp_path):
    build, end, prefix = ARCHITECTURES[architecture]
    model, inputs = build(12), random_inputs(12, 12, end, longest=24)
    problems = [Problem([tokens], [prefix], len(tokens) + 3) for tokens in inputs]
    found = beam_search(make_stepper(model, kind, tmp_path), problems, RULES["beam"], beam, end)

    for problem, (best, *_) in zip(problems, found, strict=True):
        expected = model.generate(
            torch.tensor(problem.inputs),
            attention_mask=torch.ones(1, len(problem.inputs[0])),
            num_beams=beam,
            max_new_tokens=problem.max_length,
            forced_bos_token_id=prefix[1] if len(prefix) > 1 else None,
            output_scores=True,
            return_dict_in_generate=True,
            **({"early_stopping": True, "length_penalty": 1.0} if beam > 1 else {}),
        )
        assert [*prefix, *best.tokens, *[end] * best.ended] == expected.sequences[0].tolist()
        if beam > 1:
            assert best.score == pytest.approx(expected.sequences_scores.item(), abs=1e-4)
    assert len({tuple(best.tokens) for best, *_ in found}) > 3, "the model is too dull to tell"


@pytest.mark.parametrize("kind", ["tuned", "padded"])
@pytest.mark.parametrize("architecture", ["m2m100", "t5"])
def test_long_decoding_drops_dead_slots_and_stays_exact(architecture, kind, tmp_path):
    build, end, _ = ARCHITECTURES[architecture]
    model, inputs, beam, steps = build(12), random_inputs(3, 12, end), 4, 80
    tuned, general = (
        make_stepper(model, one, tmp_path).begin(inputs, beam) for one in (kind, "general")
    )
    generator, shape = torch.Generator().manual_seed(0), (3, 1)
    with torch.inference_mode():
        for step in range(steps):
            tokens = torch.randint(3, 12, shape, generator=generator)
            assert torch.allclose(
                tuned.step(tokens).dense(), general.step(tokens).dense(), atol=1e-3
            )
            parents = torch.randint(shape[1], (shape[0], beam), generator=generator)
            for decoding in (tuned, general):
                decoding.follow(parents)
                if step == 30:
                    decoding.keep(torch.tensor([2, 1]))
            shape = (3 if step < 30 else 2, beam)
    slots_a_view = tuned._pools[0].shape[1] / 2 if kind == "tuned" else tuned._caches[0].shape[2]
    assert slots_a_view < steps * beam / 2


EQUATIONS = {
    "multiavg": lambda p: math.log(sum(p) / len(p)),
    "maxens": lambda p: max(map(math.log, p)),
    "logavg": lambda p: sum(map(math.log, p)) / len(p),
    "multiavg-raw": lambda p: sum(p) / len(p),
    "maxens-raw": lambda p: max(p) / len(p),
}


def exhaustive(model, views, prefixes, step_score, forced_score, length, size=6, end=2):
    """Every sequence of up to `length` free tokens, by its normalised score."""
    sequences = list(itertools.product(range(size), repeat=length))
    with torch.no_grad():
        tables = [
            model(
                input_ids=torch.tensor([view] * len(sequences)),
                decoder_input_ids=torch.tensor([[*prefix, *row[:-1]] for row in sequences]),
            )
            .logits[:, 1:]
            .softmax(-1)
            .tolist()
            for view, prefix in zip(views, prefixes, strict=True)
        ]
    scores = {}
    for row, tokens in enumerate(sequences):
        tokens = tokens[: tokens.index(end) + 1] if end in tokens else tokens
        steps = [step_score([t[row][i][token] for t in tables]) for i, token in enumerate(tokens)]
        scores[tuple(t for t in tokens if t != end)] = (forced_score + sum(steps)) / (
            len(steps) + 1
        )
    return sorted(scores.items(), key=lambda entry: -entry[1])


@pytest.mark.parametrize("kind", ["general", "tuned", "padded"])
@pytest.mark.parametrize("rule", EQUATIONS)
def test_each_rule_equals_an_exhaustive_search(rule, kind, tmp_path):
    model, views = tiny_m2m100(6, seed=3), random_inputs(3, 6, 2)
    prefixes, equation = [(2, 4)] * 3, EQUATIONS[rule]
    expected = exhaustive(model, views, prefixes, equation, equation([1, 1, 1]), length=3)
    stepper = make_stepper(model, kind, tmp_path)
    (found,) = beam_search(stepper, [Problem(views, prefixes, 4)], RULES[rule], 6**3, 2)
    assert len(found) == len(expected)
    assert tuple(found[0].tokens) == expected[0][0]
    # After a padding token, transformers itself counts positions differently with a cache.
    scores = {tuple(h.tokens): h.score for h in found if 1 not in h.tokens}
    assert scores == pytest.approx({t: s for t, s in expected if 1 not in t}, abs=1e-4)


@pytest.mark.parametrize("rule", ["multiavg", "maxens", "logavg"])
def test_contrast_subtracts_probabilities(rule, tmp_path):
    model, (first, second, other) = tiny_m2m100(6, seed=3), random_inputs(3, 6, 2)
    views, prefixes = [first, second, other, first], [(2, 4), (2, 4), (2, 4), (2, 5)]

    def equation(p):
        left = math.exp(EQUATIONS[rule](p[:2])) - 0.5 * p[2] - 0.1 * p[3]
        return math.log(left) if left > 0 else -math.inf

    (tokens, score), *_ = exhaustive(model, views, prefixes, equation, 0, length=3)
    stepper, contrasted = make_stepper(model, "tuned", tmp_path), RULES[rule].contrasted((0.5, 0.1))
    ((best, *_),) = beam_search(stepper, [Problem(views, prefixes, 4)], contrasted, 6**3, 2)
    assert (tuple(best.tokens), best.score) == (tokens, pytest.approx(score, abs=1e-4))


@pytest.mark.parametrize("kind", ["general", "tuned", "padded"])
@pytest.mark.parametrize("rule", ["maxens", "multiavg"])
def test_a_result_does_not_depend_on_its_batch(rule, kind, tmp_path):
    stepper, inputs = make_stepper(tiny_m2m100(12), kind, tmp_path), random_inputs(24, 12, 2)
    problems = [
        Problem(views, [(2, 4)] * 2, max(map(len, views)) + 2)
        for views in zip(inputs[::2], inputs[1::2], strict=True)
    ]
    together = beam_search(stepper, problems, RULES[rule], 3, 2)
    for problem, found in zip(problems, together, strict=True):
        (alone,) = beam_search(stepper, [problem], RULES[rule], 3, 2)
        assert [h.tokens for h in alone] == [h.tokens for h in found]


@pytest.mark.parametrize("kind", ["general", "tuned", "padded"])
@pytest.mark.parametrize("architecture", ["m2m100", "flan-t5"])
def test_forced_scores_equal_the_models_own(architecture, kind, tmp_path):
    build, end, prefix = ARCHITECTURES[architecture]
    model, skip = build(40), len(prefix) - 1
    texts = random_inputs(6, 40, end, longest=200)
    # Some share their input and their first tokens, and one is there twice.
    texts += [texts[0][:3] + texts[1][-4:], texts[0][:3] + texts[2][-2:], (end,)] * 2
    sequences = [(*prefix, *tokens) for tokens in texts]
    inputs = random_inputs(3, 40, end, longest=200) * 2 + random_inputs(1, 40, end) * 6
    wanted = torch.tensor([token for tokens in sequences for token in tokens[skip + 1 :]])
    with torch.inference_mode():
        stepper = make_stepper(model, kind, tmp_path)
        found = stepper.force(inputs, sequences, len(prefix))
        logits = [
            model(torch.tensor([given]), decoder_input_ids=torch.tensor([tokens[:-1]])).logits[0]
            for given, tokens in zip(inputs, sequences, strict=True)
        ]
    expected = torch.cat([rows[skip:] for rows in logits]).log_softmax(1).gather(1, wanted[:, None])
    torch.testing.assert_close(found, expected[:, 0], atol=2e-3, rtol=0)


@pytest.mark.parametrize("columns", [3, 500, 5006, 8192])
def test_grouped_top_equals_topk(columns):
    values = torch.randn(50, columns, generator=torch.Generator().manual_seed(columns))
    values[0, -1] = 9
    expected = values.topk(min(6, columns))
    assert top_of_rows(values, 6)[1].equal(expected.indices)


def test_logits_in_blocks_equal_logits_at_once():
    values = 20 * torch.randn(500, 2003, generator=torch.Generator().manual_seed(0))
    logits = Logits(values, lambda rows: (block.clone() for block in rows.split(1000, 1)))
    expected, tokens = values.log_softmax(1), torch.arange(500) * 4 + 6
    torch.testing.assert_close(logits.top(6), tuple(expected.topk(6)), atol=1e-4, rtol=0)
    torch.testing.assert_close(
        logits.of(torch.arange(500), tokens), expected[range(500), tokens], atol=1e-4, rtol=0
    )
