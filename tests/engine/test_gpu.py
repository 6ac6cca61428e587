"""The GPU's step, as far as a CPU can run it."""

import contextlib
import math
from unittest.mock import Mock

import pytest
import torch
from tiny_steppers import ARCHITECTURES, make_stepper, random_inputs
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

from pivotmt.engine.logits import Logits
from pivotmt.engine.precision import _fastest_float
from pivotmt.engine.rules import RULES
from pivotmt.engine.search import Problem, beam_search
from pivotmt.engine.tuned.gpu import _CudaGraphs, _padded, accelerated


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


@pytest.mark.parametrize(("architecture", "margin"), [("m2m100", math.inf), ("flan-t5", 1.0)])
def test_replayed_steps_find_what_plain_ones_do(architecture, margin, tmp_path):
    build, end, prefix = ARCHITECTURES[architecture]
    plain, recordings = make_stepper(build(40), "tuned", tmp_path), []
    inputs = random_inputs(6, 40, end)
    problems = [Problem([one], [prefix], 12 * place + 5) for place, one in enumerate(inputs)]
    expected = beam_search(plain, problems, RULES["beam"], 3, -1, margin=margin)

    fast = accelerated(plain, lambda work: recordings.append(1) or Recording(work))
    recordings.clear()
    found = beam_search(fast, problems, RULES["beam"], 3, -1, margin=margin)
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


def test_the_padded_vocabulary_needs_no_copy_and_adds_no_token():
    generator = torch.Generator().manual_seed(0)
    table, states = (torch.randn(rows, 8, generator=generator) for rows in (70, 5))
    head, expected = _padded(table), states @ table.t()
    assert all(block.is_contiguous() for block in head(states).project(states))
    torch.testing.assert_close(head(states).dense(), expected)
    torch.testing.assert_close(head(states).top(70), tuple(expected.log_softmax(1).topk(70)))


def test_no_graph_is_replayed_after_another_has_freed_the_workspace(monkeypatch):
    """This injects pytorch issue 193402, in which a stream's graphs share one workspace."""
    freed = []

    class Graph:
        pool = capture_end = Mock()

        def capture_begin(self, **options):
            self.freed_before = len(freed)

        def replay(self):
            assert len(freed) == self.freed_before, "an illegal address"

        def __del__(self):
            freed.append(1)

    monkeypatch.setattr(torch.cuda, "CUDAGraph", Graph)
    for name in ("Stream", "current_stream", "synchronize"):
        monkeypatch.setattr(torch.cuda, name, Mock())
    for name in ("device", "stream"):
        monkeypatch.setattr(torch.cuda, name, contextlib.nullcontext)
    record = _CudaGraphs(torch.device("cuda"))
    replays = [record(lambda number=number: number) for number in range(3)]
    order = [0, 0, 1, 2, 2, 1, 0]
    assert [replays[number]() for number in order] == order and len(freed) == 3


@pytest.mark.parametrize(
    ("device", "generation", "kind", "width", "expected"),
    [
        ("cuda", 9, "m2m_100", 192, "bf16"),
        ("cuda", 7, "m2m_100", 1024, "fp16"),
        ("cuda", 7, "t5", 1024, "fp32"),
        ("cuda", 6, "m2m_100", 1024, "fp32"),
        ("cpu", 0, "marian", 512, "fp32"),
        ("cpu", 0, "mbart", 1024, "bf16"),
    ],
)
def test_16_bits_are_taken_where_they_pay(device, generation, kind, width, expected, monkeypatch):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: (generation, 0))
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: True)
    config = {"model_type": kind, "d_model": width}
    assert _fastest_float(config, torch.device(device)) == expected


def test_logits_left_in_bf16_give_the_same_probabilities():
    values = (5 * torch.randn(20, 5000, generator=torch.Generator().manual_seed(0))).bfloat16()
    logits, expected = Logits(values, lambda rows: [rows.clone()]), values.float().log_softmax(1)
    torch.testing.assert_close(logits.top(6)[0], expected.topk(6).values, atol=5e-3, rtol=0)
    rows = torch.arange(20)
    torch.testing.assert_close(logits.of(rows, rows), expected[rows, rows], atol=5e-3, rtol=0)
