"""The GPU's step, as far as a CPU can run it."""

import pytest
import torch
from tiny_steppers import ARCHITECTURES, make_stepper, random_inputs
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

from pivotmt.engine.logits import Logits
from pivotmt.engine.rules import RULES
from pivotmt.engine.search import Problem, beam_search
from pivotmt.engine.tuned.gpu import accelerated


class Recording(TorchDispatchMode):
    """Like a CUDA graph, it repeats operations on the same tensors, without running any Python."""

    def __init__(self, work):
        super().__init__()
        self.operations = []
        with self:
            self.output = work()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = operation(*args, **kwargs or {})
        assert all(map(torch.is_tensor, tree_leaves(result))), "a graph cannot read values"
        self.operations.append((operation, args, kwargs or {}, result))
        return result

    def __call__(self):
        fresh = {}
        for operation, args, kwargs, result in self.operations:
            args, kwargs = tree_map(lambda one: fresh.get(id(one), one), (args, kwargs))
            again = operation(*args, **kwargs)
            fresh.update(zip(map(id, tree_leaves(result)), tree_leaves(again), strict=True))
        return fresh[id(self.output)]


@pytest.mark.parametrize("architecture", ["m2m100", "flan-t5"])
def test_replayed_steps_find_what_plain_ones_do(architecture, tmp_path):
    build, end, prefix = ARCHITECTURES[architecture]
    plain, recordings = make_stepper(build(40), "tuned", tmp_path), []
    inputs = random_inputs(6, 40, end)
    problems = [Problem([one], [prefix], 12 * place + 5) for place, one in enumerate(inputs)]
    expected = beam_search(plain, problems, RULES["beam"], 3, -1)

    fast = accelerated(plain, lambda work: recordings.append(1) or Recording(work))
    recordings.clear()
    found = beam_search(fast, problems, RULES["beam"], 3, -1)
    assert fast is not plain and 1 < len(recordings) < 10
    assert [best.tokens for best, *_ in found] == [best.tokens for best, *_ in expected]


def stuck(work):
    output = work()
    return lambda: output


def failing(work):
    raise RuntimeError("operation not permitted when stream is capturing")


@pytest.mark.parametrize(("record", "reason"), [(stuck, "differ by"), (failing, "not permitted")])
def test_a_replay_that_fails_its_check_gives_way_to_the_plain_step(record, reason, tmp_path):
    plain = make_stepper(ARCHITECTURES["m2m100"][0](40), "tuned", tmp_path)
    with pytest.warns(UserWarning, match=reason):
        assert accelerated(plain, record) is plain


def test_logits_left_in_bf16_give_the_same_probabilities():
    values = (5 * torch.randn(20, 5000, generator=torch.Generator().manual_seed(0))).bfloat16()
    logits, expected = Logits(values, lambda rows: [rows.clone()]), values.float().log_softmax(1)
    torch.testing.assert_close(logits.top(6)[0], expected.topk(6).values, atol=5e-3, rtol=0)
    rows = torch.arange(20)
    torch.testing.assert_close(logits.of(rows, rows), expected[rows, rows], atol=5e-3, rtol=0)
