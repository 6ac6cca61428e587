"""SRT and WebVTT: a segment per cue, or per sentence over several. Everything else is copied."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, groupby
from pathlib import Path

from ...core.errors import InputError
from ...text.tags import defuse_tags
from ...text.wrapping import is_unfinished
from ..base import Document, ReadBack, Reviewed, Slot, without_editors_changes
from .cues import STYLE, Cue, joined_text, runs_on, shared_out

_TIME = r"-?(?:\d+:)?\d+:\d+(?:[,.:]\d+)?"
_TIMING = re.compile(rf"\s*{_TIME}\s*-->\s*{_TIME}")
_BROKEN_TIMING = re.compile(r"\s*\d+:\d\S*\s*[-–—]+ ?>")
_LANGUAGE = re.compile(r"(?i)\A(Language *: *)[^\r\n]*")
# A sentence that has not ended by then is taken for captions or lyrics without stops.
_MOST_CUES = 5
_Lines = list[tuple[int, str]]


class SrtDocument(Document):
    brackets = ("‹", "›")
    """For a word that would pass for a tag, and vanish from the screen. SRT has no escapes."""

    def prepare(self) -> None:
        if any(isinstance(one, Cue) and one.has_word_times for one in self._cues_and_rest()):
            self.notes.append(
                f"{self.source.name}: the times of single words are dropped, since a translation "
                "has other words. The cues keep their times."
            )

    def parts(self) -> Iterator[str | Slot]:
        for group in self._groups():
            cues = [part for part in group if isinstance(part, Cue)]
            if cues:
                yield Slot(cues[0].line, joined_text(cues), partial(self._render, group, cues))
            else:
                yield from map(str, group)

    def read_back(self, output: Path) -> ReadBack | None:
        if (edited := self.reopen(output)) is None:
            return None
        # A translation's sentences may seem to end in other cues, so the source's groups count.
        groups = ([part for part in group if isinstance(part, Cue)] for group in self._groups())
        unfinished = {cue.times for cues in groups for cue in cues[:-1]}
        translations, frame, cues = [], [], []
        for part in edited._cues_and_rest():
            if isinstance(part, str):
                frame.append(part)
                continue
            frame += (lead for lead, _ in part.turns)
            cues.append(part)
            if part.times not in unfinished:
                translations.append(joined_text(cues))
                cues = []
        kept = without_editors_changes("".join(frame))
        return ReadBack(translations, kept, self._adopt)

    def _groups(self) -> Iterator[list[str | Cue]]:
        """The file in order, with the cues of one sentence and what lies between them together."""
        pending: list[str | Cue] = []
        cues: list[Cue] = []
        language = self.language or "und"
        for part in chain(self._cues_and_rest(), [None]):
            if isinstance(part, str):
                pending.append(part)
                continue
            if not (part and cues and runs_on(cues[-1], part, language)):
                if 1 < len(cues) <= _MOST_CUES and not is_unfinished(cues[-1].text):
                    yield pending
                else:
                    yield from ([one] for one in pending)
                pending, cues = [], []
            if part:
                pending.append(part)
                cues.append(part)

    def _cues_and_rest(self) -> Iterator[str | Cue]:
        in_cues = False
        numbered = enumerate(self.source.lines(), 1)
        for filled, group in groupby(numbered, key=lambda entry: bool(entry[1].strip())):
            block = list(group)
            if not filled or self.is_metadata(block):
                yield from (f"{line}\n" for _, line in block)
                continue
            for head, text in self._cues(block):
                if not head and not in_cues:
                    raise self._not_a_cue(block[0][0])
                in_cues = True
                yield from (f"{line}\n" for _, line in head)
                if text:
                    yield Cue(text[0][0], [line for _, line in text], _times(head))

    def is_metadata(self, block: _Lines) -> bool:
        return False

    def escape(self, text: str) -> str:
        return text.replace("-->", "->")

    def _cues(self, block: _Lines) -> Iterator[tuple[_Lines, _Lines]]:
        """(Number and timing, text) of each cue. A stray blank line can leave text on its own."""
        for number, line in block:
            if _BROKEN_TIMING.match(line) and not _TIMING.match(line):
                raise self._not_a_cue(number)
        timings = [index for index, (_, line) in enumerate(block) if _TIMING.match(line)]
        named = {index for index in timings if index == 1 and 0 not in timings}
        starts = [
            index - (index in named or (index > 0 and block[index - 1][1].strip().isdigit()))
            for index in timings
        ]
        if starts[:1] != [0]:
            yield [], block[: starts[0]] if starts else block
        for start, timing, end in zip(starts, timings, [*starts[1:], len(block)], strict=False):
            yield block[start : timing + 1], block[timing + 1 : end]

    def _not_a_cue(self, number: int) -> InputError:
        return self.source.error(
            number,
            "a cue with times such as 00:00:01,000 --> 00:00:03,200 was expected. Repair it, or "
            "give --input-format text if these are not subtitles.",
        )

    def _render(self, group: list[str | Cue], cues: list[Cue], translation: str) -> str:
        known = joined_text(cues)
        if isinstance(translation, Reviewed):  # A person may add styles.
            known += "".join(found[0] for found in STYLE.finditer(translation))
        defused = defuse_tags(translation, known, self.brackets)
        written = iter(shared_out(cues, defused, self.escape))
        return "".join(
            part if isinstance(part, str) else "".join(f"{line}\n" for line in next(written))
            for part in group
        )


class VttDocument(SrtDocument):
    brackets = ("&lt;", "&gt;")

    def is_metadata(self, block: _Lines) -> bool:
        named = re.match(r"(?:WEBVTT|NOTE|STYLE|REGION)\b", block[0][1])
        return bool(named) and not any(_TIMING.match(line) for _, line in block)

    def parts(self) -> Iterator[str | Slot]:
        """YouTube and others state the language in the header, which ends at a blank line."""
        parts = super().parts()
        for part in parts:
            if isinstance(part, Slot) or not part.strip() or _TIMING.match(part):
                yield part
                break
            yield _LANGUAGE.sub(rf"\g<1>{self.target_tag}", part) if self.target else part
        yield from parts

    def _cues(self, block: _Lines) -> Iterator[tuple[_Lines, _Lines]]:
        # Some programs leave out the blank line below the header.
        for head, text in super()._cues(block):
            yield (text, []) if not head and self.is_metadata(text) else (head, text)

    def escape(self, text: str) -> str:
        text = re.sub(r"&(?!#?\w+;)", "&amp;", text.replace("-->", "--&gt;"))
        return re.sub(r"<(?![^\s<>][^<>]*>)", "&lt;", text)


def _times(head: _Lines) -> tuple[float, float] | None:
    """A cue's start and end, in seconds."""
    if not head or not (timing := _TIMING.match(head[-1][1])):
        return None
    start, end = (
        sum(float(part) * 60**power for power, part in enumerate(time.split(":")[::-1]))
        for time in re.sub(r"(:\d+:\d+):|,", r"\1.", timing[0]).split("-->")
    )
    return start, end
