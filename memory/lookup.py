"""Finding people's translations of a text, and of texts like it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from ..core.records import Entry, wording
from ..formats.catalogs.messages import SPARE
from ..text.sentences import split_sentences
from ..text.spans import Marked
from ..text.tags import untagged
from .plural_forms import form_of

EXAMPLES = 3
LEAST_LIKENESS = 50
"""In percent of the characters. Unrelated sentences of one language reach about 40."""
_POSSIBLE_SENTENCE_END = re.compile(r"[.!?…۔؟।:][\"'”“»«)]* |[。！？\n\t|]")
_MARKUP = re.compile(r"<[^<>]*>|\][(\[]|[*`|]|~~|\b_\w")
_MARKDOWN = re.compile(r"\]\([^()]*\)|\]\[[^][]*\]|\[\^[^][]*\]|[][*_~\\]")

Contexts = Sequence[str]
"""The contexts whose entries apply to a segment, the most particular first."""


def contexts_of(context: str, key: str | None) -> Contexts:
    """Its own key, its form of a plural, its context, and last the entries without a context."""
    found = [(key or "").removesuffix(SPARE), context_of_form(context, key or ""), context]
    return [*dict.fromkeys(map(wording, filter(None, found))), ""]


def context_of_form(context: str, key: str) -> str:
    """The context with the name of the plural's form that the key ends in, if it does: `[few]`."""
    return f"{context}[{form}]" if (form := form_of(key)) else context


class Memory:
    """The translations from one language into another. Of two for one source, the later counts."""

    def __init__(
        self,
        source: str,
        target: str,
        entries: Iterable[Entry],
        revisions: Mapping[Entry, int] | None = None,
    ) -> None:
        self.source, self.target, self._revisions = source, target, revisions or {}
        self._entries = {(wording(one.source), wording(one.context)): one for one in entries}

    def __len__(self) -> int:
        return len(self._entries)

    def find(self, text: Marked, contexts: Contexts = ("",)) -> str | None:
        """The translation of a whole text, with that text's tokens."""
        if entry := self._exactly(text.show(text), contexts):
            return text.with_tokens(entry.translation)
        if not text.spans:
            return None
        if entry := self._exactly(text, contexts):  # Older files hold the tokens.
            return entry.translation
        # A link's address may have changed since the entry was made.
        for entry in self._holding(text.show(text), contexts):
            if earlier := text.as_spelled_in(entry.source):
                return earlier.with_tokens(entry.translation)
        return None

    def revision(self, text: Marked, contexts: Contexts) -> int:
        """It grows whenever we add or change an entry that may apply to the text."""
        entries = (self._exactly(text.show(text), [context]) for context in contexts)
        return sum(self._revisions.get(entry, 1) for entry in entries if entry)

    def find_sentence(
        self, sentence: str, segment: Marked, contexts: Contexts = ("",)
    ) -> str | None:
        """Also looks inside entries, without their tags, if both sides have as many sentences."""
        if found := self.find(segment.part(sentence), contexts):
            return found
        wanted, forms = wording(sentence), dict.fromkeys([segment.show(sentence), sentence])
        for entry in (entry for form in forms for entry in self._holding(form, contexts)):
            sources = _sentences(segment.with_tokens(entry.source), self.source)
            translations = _sentences(segment.with_tokens(entry.translation), self.target)
            if len(sources) == len(translations) and wanted in (known := [*map(wording, sources)]):
                return translations[known.index(wanted)]
        return None

    def nearest(self, sentence: str) -> tuple[tuple[str, str], ...]:
        """The sources most like the sentence, each with its translation. The nearest comes last."""
        from rapidfuzz import fuzz, process

        entries, sources = self._in_lower_case
        matches = process.extract(
            sentence.lower(),
            sources,
            scorer=fuzz.ratio,
            limit=EXAMPLES,
            score_cutoff=LEAST_LIKENESS,
        )
        found = (entries[index] for _, _, index in reversed(matches))
        return tuple((entry.source, entry.translation) for entry in found)

    @cached_property
    def _in_lower_case(self) -> tuple[list[Entry], list[str]]:
        return list(self._entries.values()), [source.lower() for source, _ in self._entries]

    def _exactly(self, text: str, contexts: Contexts) -> Entry | None:
        source = wording(text)
        return next(filter(None, (self._entries.get((source, one)) for one in contexts)), None)

    def _holding(self, text: str, contexts: Contexts) -> Iterable[Entry]:
        """The entries that may hold the text's first sentence: by context, the latest first."""
        latest = self._paragraphs.get(_stretches(text)[0], [])[::-1]
        return (one for context in contexts for one in latest if wording(one.context) == context)

    @cached_property
    def _paragraphs(self) -> dict[str, list[Entry]]:
        """Entries by how their sentences may begin. Really splitting them all would be slow."""
        index = defaultdict(list)
        for entry in self._entries.values():
            if has_markup(entry.source) or _POSSIBLE_SENTENCE_END.search(entry.source):
                for stretch in set(_stretches(entry.source)):
                    index[stretch].append(entry)
        return index


def has_markup(text: str) -> bool:
    """Whether an entry's text seems to hold tags or Markdown."""
    return bool(_MARKUP.search(text))


def _stretches(text: str) -> list[str]:
    """The words between possible ends of sentences. A last mark ends one too."""
    text = _MARKDOWN.sub("", untagged(text) if "<" in text else text)
    return [wording(stretch) for stretch in _POSSIBLE_SENTENCE_END.split(f"{text} ")]


def _sentences(text: str, language: str) -> list[str]:
    return [part.strip() for part in split_sentences(untagged(text), language) if part.strip()]
