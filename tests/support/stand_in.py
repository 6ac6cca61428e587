"""A cheap stand-in for the model, whose every translation can be told from a person's."""

import re
from dataclasses import dataclass, field

import pytest

from pivotmt.core.records import SentenceResult
from pivotmt.pipeline.needs import Needs

MARK = "Ω"
_WORD = re.compile(r"(?<![\w<%{\[/])[A-Za-z]{3,}(?![\w>}\]])")


@dataclass
class StandIn:
    """It marks each sentence's first word. Another `version` stands for other hardware."""

    version: str = "a"
    asked: list = field(default_factory=list)
    prepared: int = 0

    def take_asked(self):
        asked, self.asked = self.asked, []
        return asked

    def prepare(self, plan):
        self.prepared += 1

        def translate(sentences):
            self.asked += [one.text for one in sentences]
            return [self._result(one.text, plan.target[:2]) for one in sentences]

        return translate, Needs()

    def _result(self, text, language):
        mark = f"{MARK}{language}{self.version} "
        marked, count = _WORD.subn(lambda word: mark + word[0], text, count=1)
        flags = ["loop"] if "again and again" in text else []
        return SentenceResult(text, marked if count else mark + text, "direct", flags)


@pytest.fixture
def stand_in(monkeypatch):
    model = StandIn()
    monkeypatch.setattr("pivotmt.pipeline.translator.prepare_strategy", model.prepare)
    return model
