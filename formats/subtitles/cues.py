"""What a subtitle's cue says, and writing a translation in its place."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import regex

from ...text.abbreviations import habits_of
from ...text.punctuation import DIRECTION_MARKS
from ...text.wrapping import TAG, divide, is_unfinished, unwrap, visible_length, wrap_to_width

LINE_WIDTH = 42
# In seconds. After a longer silence, a sentence does not go on.
_LONGEST_PAUSE = 2.0

_MARKS = regex.compile(f"[{DIRECTION_MARKS}]")
_WORD_TIME = regex.compile(r"<\d[\d:]+\.\d+>")
_WORD_TAG = regex.compile(rf"{_WORD_TIME.pattern}|</?c(?:\.[^<>]*)?>")
_NAME = r"(?:\p{Lu}[\p{Lu}.'’-]{1,20}+(?: (?:\p{Lu}[\p{Lu}.'’-]{0,20}+|#?\d\d?)){0,3}|\p{Lu} ?\d?)"
_ROLE = r"\p{Lu}\p{Ll}{1,20}+ \d\d?"
_LABEL = rf"(?:{_NAME}|{_ROLE})(?: ?\([^()]{{1,30}}\))? ?[:：](?![\d/\\])"
_DASH = r"(?:[-–—]|>>|&gt;&gt;)"
_NEW_SPEAKER = regex.compile(rf"(?:\s|{TAG})*?(?:{_DASH}|[♪♫]|<v[ .]|{_LABEL})")
# A speaker's name, or a cue's place on the screen, stays at the start as it was typed.
_LEAD = regex.compile(rf"(?:(?:\s|{TAG}|{_DASH})*+{_LABEL}\s*|(?:\{{\\an?\d\d?\}})*)")
_START = regex.compile(rf"(?:\s|{TAG})*+(\.\.\.|…)?\s*(\w*)")
_TRAILING_DOTS = regex.compile(rf"(?r)(?:\.\.\.|…)(?=(?:{TAG})*$)")
_LEADING_DOTS = regex.compile(rf"^((?:{TAG})*)(?:\.\.\.|…)\s*")
STYLE = regex.compile(r"<(/?)([biu]|font|c|lang)(?:[ .][^<>]*)?>", regex.IGNORECASE)
_STYLE_RESUMED = regex.compile(r"</([biu])> <\1>")


@dataclass(frozen=True)
class Cue:
    line: int
    """The number of its first line of text."""
    lines: list[str]
    times: tuple[float, float] | None

    @cached_property
    def has_word_times(self) -> bool:
        return any(map(_WORD_TIME.search, self.lines))

    @cached_property
    def turns(self) -> list[tuple[str, str]]:
        """For each speaker, what is kept at the start of the line, and what is said."""
        turns: list[list[str]] = []
        for line in self.lines:
            line = _MARKS.sub("", _WORD_TAG.sub("", line) if self.has_word_times else line).strip()
            if not turns or _NEW_SPEAKER.match(line):
                turns.append([])
            turns[-1] += [line] if line else []
        texts = [unwrap(lines or [""]) for lines in turns]
        cuts = [found.end() if (found := _LEAD.match(text)) else 0 for text in texts]
        return [(text[:cut], text[cut:]) for text, cut in zip(texts, cuts, strict=True)]

    @cached_property
    def text(self) -> str:
        return "\n".join(said for _, said in self.turns if said)

    def written(self, translation: str) -> list[str]:
        """The cue's lines, with each speaker's own and no blank one, which would end the cue."""
        said = [line.strip() for line in translation.split("\n") if line.strip()]
        if translation == self.text or not said or not self.text:
            return self.lines
        speakers = sum(bool(text) for _, text in self.turns)
        if len(said) != speakers:
            said = divide(" ".join(said), [len(text) for _, text in self.turns if text] or [1])
        remaining = iter(said)
        lines = [lead + (next(remaining, "") if text else "") for lead, text in self.turns]
        if len(lines) == 1:
            return _wrapped(lines[0], len(self.lines))
        return [line for line in lines if line]


def runs_on(cue: Cue, following: Cue, language: str) -> bool:
    """Whether a sentence seems to go on in the following cue."""
    if not (cue.times and following.times and cue.text and following.text):
        return False
    if following.times[0] <= cue.times[0] or following.times[0] - cue.times[1] > _LONGEST_PAUSE:
        return False
    if len(cue.turns) + len(following.turns) > 2 or _NEW_SPEAKER.match("".join(following.turns[0])):
        return False
    start = _START.match(following.text)
    assert start  # The pattern matches the empty string.
    if _TRAILING_DOTS.search(cue.text):
        return bool(start[1]) or start[2].islower()
    if not is_unfinished(cue.text) or not start[2]:
        return False
    if start[2] == start[2].lower() or regex.sub(TAG, "", cue.text).endswith(","):
        return True
    # A capital may be a name's or a German noun's. A title or a sign ends in no small word.
    last = regex.sub(TAG, "", cue.text).split()[-1:]
    return "".join(last).islower() and start[2].lower() not in habits_of(language).starters - {"i"}


def joined_text(cues: Sequence[Cue]) -> str:
    """The sentence that runs over the cues, without the dots and tags that bridge them."""
    if len(cues) == 1:
        return cues[0].text
    texts = [_TRAILING_DOTS.sub("", cue.text) for cue in cues[:-1]] + [cues[-1].text]
    texts[1:] = [_LEADING_DOTS.sub(r"\1", text) for text in texts[1:]]
    return _STYLE_RESUMED.sub(" ", unwrap(texts))


def shared_out(
    cues: Sequence[Cue], translation: str, escape: Callable[[str], str]
) -> list[list[str]]:
    """Each cue's lines. A cue gets as much of the translation as it had of the source."""
    if translation == joined_text(cues):
        return [cue.lines for cue in cues]
    if len(cues) == 1:
        return [cues[0].written(escape(translation))]
    text = " ".join(filter(None, map(str.strip, escape(translation).split("\n"))))
    parts = _with_styles_closed(divide(text, [visible_length(cue.text) for cue in cues]))
    # With fewer words than cues, the last word stays on the screen.
    parts += parts[-1:] * (len(cues) - len(parts))
    return [cue.written(part) for cue, part in zip(cues, parts, strict=True)]


def _with_styles_closed(parts: list[str]) -> list[str]:
    """A style ends with its cue, so one that goes on is closed there and opened again."""
    closed: list[str] = []
    unclosed: list[regex.Match[str]] = []
    for part in parts:
        resumed = "".join(tag[0] for tag in unclosed)
        for tag in STYLE.finditer(part):
            unclosed = unclosed[:-1] if tag[1] else [*unclosed, tag]
        closed.append(resumed + part + "".join(f"</{tag[2]}>" for tag in reversed(unclosed)))
    return closed


def _wrapped(text: str, count: int) -> list[str]:
    """As many even lines as the cue had, or more where they would be too wide."""
    count = max(count, math.ceil(visible_length(text) / LINE_WIDTH))
    for more in (0, 1):
        lines = divide(text, [1] * (count + more))
        if max(map(visible_length, lines)) <= LINE_WIDTH:
            return lines
        # Moving a cut to a pause can make a line too wide where a plain cut would not.
        if len(plain := wrap_to_width(text, LINE_WIDTH)) <= count + more:
            return plain
    return lines
