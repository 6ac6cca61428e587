"""Turns an LLM's raw reply into a translation.

Every rule compares the reply with the source, and removes only what the source does not account
for: `Note:` is a translation when the source has a colon, and quotes when it is quoted.
"""

import re
from dataclasses import dataclass
from typing import Literal

import regex

from ...core.languages import language_name
from ...core.records import Json
from ...text.sentences import split_sentences
from . import wordings
from .refusals import is_surely_refusal

Status = Literal["ok", "refusal", "empty", "truncated"]

_THOUGHT_END = re.compile(rf"[<\[]/{wordings.THOUGHT_TAG}[>\]]", re.I)
_THOUGHT_START = re.compile(rf"[<\[]{wordings.THOUGHT_TAG}[>\]]", re.I)
_BLOCKS = (
    re.compile(r"(?P<fence>```|~~~)(?:[\w-]*[ \t]*\n)?(?P<text>.*?)(?:(?P=fence)|\Z)", re.S),
    re.compile(
        r"<(translation|answer|output|result|target)>(?P<text>(?:(?!<\1>).)*?)</\1>", re.I | re.S
    ),
    re.compile(r'\A\s*\{\s*"[\w ]+"\s*:\s*"(?P<text>[^"\\]*)"\s*\}\s*\Z'),
)
_BRACKETED_WORD = re.compile(r"[<\[][^\W\d_]+[>\]]")
# The colon in 10:00 introduces nothing.
_COLON = re.compile(r"(?<!\d)[:：]|[:：](?!\d)")
_DASH = re.compile(r"\s[-–—]\s")
_BRACKET = re.compile(r"[(\[（]")
_APOSTROPHE = re.compile(r"(?<=\w)['’](?=\w)")
_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)?")
# `(?r)` matches from the end. A search from the start would take quadratic time.
_ASIDE = regex.compile(r"(?r)\s*[*_]*[(\[（](?P<text>[^()\[\]（）]*)[)\]）][*_]*\s*\Z")
# Before a number, `>` and `-` are signs.
_LINE_MARK = re.compile(r"\A(?:#+|[*•]|[->](?!\s+\d))\s+")
_FIRST_OF_LIST = re.compile(r"^1[.)]\s+(?=.*\n\s*2[.)]\s)", re.M)
_SENTENCE_END = regex.compile(r"(?r)[.!?؟।。！？]\W*\Z")
_RULE = re.compile(r"[-*_=]{3,}")
_QUOTES = ('""', "''", "“”", "‘’", "„“", "„”", "‚‘", "«»", "»«", "‹›", "「」", "『』", "””")
_QUOTE_MARKS = frozenset("".join(_QUOTES))
_EMPHASIS = ("**", "__", "*", "_", "`")
# Each line or wrapping costs a pass over the text. Beyond these limits, the guards flag the reply.
_MOST_CHATTY_LINES = 100
_MOST_WRAPPINGS = 10


@dataclass(frozen=True, slots=True)
class Reply:
    """`text` is None unless `status` is `ok`."""

    text: str | None
    status: Status


def read_reply(row: Json, item: Json) -> Reply:
    """Clean a stored row (`reply`, `finish_reason`, `refusal`), given the input that it answers."""
    if row.get("refusal") or row.get("finish_reason") == "content_filter":
        return Reply(None, "refusal")
    if row.get("finish_reason") == "length":
        return Reply(None, "truncated")
    source_language, source = item["source"]
    text = row.get("reply") or ""
    if not wordings.THOUGHT.search(source):
        text = _THOUGHT_END.split(text)[-1]
        # `[reasoning]` may translate a word that the source has in brackets.
        if _THOUGHT_START.search(text) and _has_more(_BRACKETED_WORD, text, source):
            return Reply(None, "truncated")
    text = _Cleaner(source, source_language, item["target"]).clean(text)
    if not any(map(str.isalnum, text)) and any(map(str.isalnum, source)):
        return Reply(None, "empty")
    if is_surely_refusal(text, source, item["target"], item.get("candidates", ())):
        return Reply(None, "refusal")
    return Reply(text, "ok")


class _Cleaner:
    def __init__(self, source: str, source_language: str, target: str) -> None:
        self.target = target
        self.source_sentences = len(split_sentences(source, source_language))
        self.source = source.strip()
        self.source_lines = len(_lines(source))
        self.source_colons = len(_COLON.findall(source))
        self.has_dashed_label = len(_DASH.split(self.source)[0].split()) == 1 < len(source.split())
        self.about_translation = bool(wordings.TRANSLATION.search(source))
        names = " ".join(map(language_name, (source_language, target))).casefold()
        self.label_words = wordings.LABEL_WORDS | set(_WORD.findall(names))

    def clean(self, text: str) -> str:
        for block in _BLOCKS:
            if (found := block.search(text)) and not block.search(self.source):
                text = found["text"]
        # Alone, `1.` is an ordinal, which the source may spell out. Alternatives come with a `2.`.
        if len(_lines(text)) > self.source_lines and not re.search(r"\b1[.)]\s", self.source):
            text = _FIRST_OF_LIST.sub("", text.strip(), count=1)
        lines, most = text.strip().splitlines(), self.source_lines + _MOST_CHATTY_LINES
        lines = self._without_notes(self._without_preamble(lines[:most]) + lines[most:], most)
        # A line break that the source lacks would shift every later line of the output.
        breaks = "\n" if "\n" in self.source and len(lines) <= self.source_lines else " "
        text = breaks.join(lines)
        for _ in range(_MOST_WRAPPINGS):
            before = text
            text = self._unwrapped(self._without_aside(self._without_label(text))).strip()
            if text == before:
                break
        return text

    def _without_preamble(self, lines: list[str]) -> list[str]:
        while len(_lines("\n".join(lines))) > self.source_lines and self._is_preamble(lines):
            lines = lines[1:]
        # A late label marks the answer, after the model has repeated or discussed the prompt.
        for index, line in enumerate(lines[1:], start=1):
            if wordings.FINAL_LABEL.match(line) and self._has_extra_colon("\n".join(lines)):
                return self._without_preamble(lines[index:])
        return lines

    def _is_preamble(self, lines: list[str]) -> bool:
        line = lines[0].strip().strip("*_# ")
        if not line or _RULE.fullmatch(lines[0].strip()):
            return True
        if _COLON.match(line[-1]):
            return self._has_extra_colon("\n".join(lines))
        rest = _lines("\n".join(lines[1:]))
        if self._is_note(rest[0]):
            return False
        if self._unwrapped(self._without_label(line)) == self.source:
            return True
        words = set(_WORD.findall(line.casefold()))
        chatty = all(self._announces(word) or word in wordings.FILLER_WORDS for word in words) or (
            wordings.TRANSLATION.search(line) and wordings.ANNOUNCEMENT.match(line)
        )
        # Keep an opening such as `Sure!` if the source has as many sentences as the reply.
        return bool(words and chatty) and self._is_whole(rest)

    def _without_notes(self, lines: list[str], most: int) -> list[str]:
        kept: list[str] = []
        after_gap = False
        for line in map(str.strip, lines):
            if not line:
                after_gap = True
                continue
            if self.source_lines <= len(kept) < most:
                ended = after_gap or _SENTENCE_END.match(kept[-1])
                is_note = self._is_note(line)
                if (ended or is_note) and self._is_whole(kept):
                    break
                if is_note and not self._may_translate(line, kept):
                    break
            kept.append(line)
            after_gap = False
        return kept

    def _is_whole(self, lines: list[str]) -> bool:
        return len(split_sentences("\n".join(lines), self.target)) >= self.source_sentences

    def _is_note(self, line: str) -> bool:
        if _RULE.fullmatch(line):
            return True
        return bool(wordings.NOTE.match(line)) and not wordings.NOTE.search(self.source)

    def _may_translate(self, line: str, before: list[str]) -> bool:
        """`Let me know.` may render the source's last sentence. A remark on the task does not."""
        if _RULE.fullmatch(line) or self._has_extra_colon("\n".join([*before, line])):
            return False
        return not any(map(self._announces, _WORD.findall(line.casefold())))

    def _announces(self, word: str) -> bool:
        if word in self.label_words:
            return True
        return bool(wordings.TRANSLATION.search(word)) and not self.about_translation

    def _has_extra_colon(self, text: str) -> bool:
        for_dash = self.has_dashed_label and not _DASH.search(text)
        return len(_COLON.findall(text)) > self.source_colons + for_dash

    def _without_label(self, text: str) -> str:
        """Drop `French:` or `Here is the translation:`, whose words only ever announce a result."""
        if self.source[:1].isalpha():
            text = _LINE_MARK.sub("", text)
        label, *rest = _COLON.split(text, maxsplit=1)
        if not rest or not self._has_extra_colon(text):
            return text
        words = _WORD.findall(label.replace(self.source, "").casefold())
        telling = {word for word in words if self._announces(word)}
        if telling and all(word in telling or word in wordings.FILLER_WORDS for word in words):
            # The closing mark of `**Translation:**` follows the colon.
            unclosed = label.count("**") % 2
            return rest[0].removeprefix("**").strip() if unclosed else rest[0].strip()
        return text

    def _without_aside(self, text: str) -> str:
        aside = _ASIDE.match(text)
        if aside and aside.start() and _has_more(_BRACKET, text, self.source):
            remark = aside["text"]
            if wordings.NOTE.match(remark) or wordings.TRANSLATION.search(remark):
                return text[: aside.start()]
        return text

    def _unwrapped(self, text: str) -> str:
        for mark in _EMPHASIS:
            inner = text[len(mark) : -len(mark)]
            is_added = mark not in self.source and self.source[:1] != mark[0]
            if text == mark + inner + mark and mark not in inner and is_added:
                return inner
        if self.source[:1] in _QUOTE_MARKS and _QUOTE_MARKS & set(self.source[-2:]):
            return text
        if _count_quotes(text) <= _count_quotes(self.source):
            return text
        for opening, closing in _QUOTES:
            if text[:1] == opening and text[-1:] == closing and _is_one_quote(text):
                return text[1:-1]
        return text


def _has_more(pattern: re.Pattern[str], text: str, source: str) -> bool:
    return len(pattern.findall(text)) > len(pattern.findall(source))


def _count_quotes(text: str) -> int:
    return sum(mark in _QUOTE_MARKS for mark in _APOSTROPHE.sub("", text))


def _is_one_quote(text: str) -> bool:
    """False for `"Stop," she said, "now."`, whose first quote closes before the end."""
    inner = _APOSTROPHE.sub("", text[1:-1])
    first = next((index for index, mark in enumerate(inner) if mark in (text[0], text[-1])), None)
    if first is None:
        return True
    if text[0] != text[-1]:
        return inner[first] == text[0]
    return first == 0 or inner[first - 1].isspace()


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]
