"""A sound output gets the room that it needs, and a loop ends at the cap."""

import random
from dataclasses import replace

import pytest
import torch
from tiny_translators import tiny_m2m100

from pivotmt import translate
from pivotmt.core.families import FAMILIES
from pivotmt.engine import search
from pivotmt.engine.general import GeneralStepper
from pivotmt.engine.logits import Logits
from pivotmt.engine.rules import RULES
from pivotmt.engine.search import Problem, beam_search, is_loop

END, SIZE = 0, 200


class Reciter:
    """A stepper whose views each say their own input, and hardly ever end elsewhere."""

    device = torch.device("cpu")

    def begin(self, inputs, beam):
        self.scripts, self.steps = list(inputs), 0
        return self

    def step(self, tokens):
        logits = torch.zeros(*tokens.shape, SIZE).index_fill(2, torch.tensor(END), -9)
        for view, script in enumerate(self.scripts):
            logits[view, :, script[self.steps] if self.steps < len(script) else END] = 12
        self.steps += 1
        return Logits(logits.flatten(0, 1))

    def follow(self, parents):
        pass

    def keep(self, views):
        self.scripts = [self.scripts[view] for view in views.tolist()]


@pytest.mark.parametrize("beam", [1, 4])
def test_only_a_sound_output_goes_past_the_cap(beam):
    sound, loop, late_loop = range(1, 71), [5, 6, 7] * 50, [*range(1, 31), *[8, 9] * 50]
    scripts = [list(script) for script in (sound, loop, late_loop, range(1, SIZE))]
    problems = [Problem([script], [(0,)], 30, room=60) for script in scripts]
    found = [best for best, *_ in beam_search(Reciter(), problems, RULES["beam"], beam, END)]
    assert [best.ended for best in found] == [True, False, False, False]
    assert [len(best.tokens) for best in found] == [70, 30, 46, 90]


def test_room_and_rarer_looks_change_no_other_result(monkeypatch):
    rng, stepper = random.Random(1), GeneralStepper(tiny_m2m100(12))
    inputs = [(*rng.choices(range(3, 12), k=rng.randint(1, 12)), 2) for _ in range(24)]

    def found(room):
        problems = [Problem([tokens], [(2, 4)], len(tokens) + 3, room) for tokens in inputs]
        results = beam_search(stepper, problems, RULES["beam"], 3, 2)
        return [[(one.tokens, one.ended) for one in hypotheses] for hypotheses in results]

    fixed, roomy = found(0), found(20)
    is_whole = [hypotheses[0][1] for hypotheses in fixed]
    assert any(is_whole) and fixed != roomy
    assert all(a == b for a, b, whole in zip(fixed, roomy, is_whole, strict=True) if whole)
    monkeypatch.setitem(search._STEPS_BETWEEN_LOOKS, "cpu", 4)  # As on a GPU.
    assert found(20) == roomy


def test_human_text_in_single_letters_is_no_loop(shared):
    """Scripts that a vocabulary hardly knows are spelled out, so short repeats are common."""
    files = [shared / "data" / "ntrex-sample" / f"{name}.txt" for name in ("mya", "yor", "shi")]
    lines = [line for file in files for line in file.read_text(encoding="utf-8").splitlines()]
    assert sum(is_loop([*map(ord, line[: len(line) * 4 // 5])]) for line in lines) <= 1


def test_a_translation_far_longer_than_the_cap_is_whole(mini, monkeypatch, tmp_path):
    text = "Ein Mann in einem roten Hemd sitzt mit zwei kleinen Kindern auf einer Bank im Park."
    options = {"source": "de", "target": "fr", "model": mini, "strategy": "direct"}
    whole = translate(text=text, precision="fp32", **options).text
    monkeypatch.setitem(FAMILIES, "nllb", replace(FAMILIES["nllb"], length_ratio=0))  # 10 tokens.
    monkeypatch.setattr("pivotmt.models.loaded._models", {})
    (segment,) = translate(text=text, precision="fp32", db=tmp_path / "b", **options).segments
    assert (segment.translation, len(whole.split()) > 10) == (whole, True) and not segment.flags
