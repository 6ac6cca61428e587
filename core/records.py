"""The values that pass between stages, strategies and users."""

import unicodedata
from dataclasses import KW_ONLY, asdict, dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

Json: TypeAlias = dict[str, Any]
Flag: TypeAlias = Literal[
    "copy",
    "wrong_language",
    "loop",
    "lost_number",
    "changed_unit",
    "lost_placeholder",
    "lost_term",
    "low_confidence",
    "truncated",
    "too_long",
    "unfaithful",
    "unknown_characters",
    "llm_fallback",
    "failed",
]
FAULTS = frozenset({"failed", "llm_fallback"})
"""Another try might translate a segment with one of these flags better."""

DIRECT = "direct"
MEMORY = "memory"
"""What `chosen` says of a translation that was found in `--memory`."""


@dataclass(frozen=True, slots=True)
class Failure:
    """A row that could not be computed. It is never stored, so the next run tries again."""

    reason: str
    tokens: int = field(default=0, compare=False)
    """What an LLM's server may have billed for it all the same."""


Row: TypeAlias = Json | Failure


@dataclass(frozen=True, slots=True)
class View:
    """A sentence in some language: the source itself, or its translation into a pivot."""

    language: str
    text: str
    flags: tuple[Flag, ...] = ()
    score: float | None = field(default=None, compare=False)
    """The mean log-probability of the translation into the pivot."""
    original: str = field(default="", compare=False)
    """The source sentence, whose terms a translation of this view must hold."""


@dataclass(frozen=True, slots=True)
class Sentence:
    """What a strategy translates, with all that is known about it beforehand."""

    text: str
    reference: str | None = None
    """Only an evaluation knows it."""
    _: KW_ONLY
    views: tuple[View, ...] = ()
    """People's translations into other languages. Each takes the place of that pivot's hop."""
    examples: tuple[tuple[str, str], ...] = ()
    """Similar sentences with people's translations into the target language, for an LLM."""


class Entry(NamedTuple):
    """A person's translation, as a memory holds it. The languages are FLORES codes."""

    source_language: str
    target_language: str
    source: str
    translation: str
    context: str = ""
    """The only place where it applies, such as a `msgctxt`. Without one, it applies anywhere."""
    region: str = ""
    """The target language's region, such as `CA`. Without one, it serves every region."""

    @property
    def key(self) -> tuple[str, ...]:
        """A memory has one translation for each."""
        languages = self.source_language, self.target_language, self.region
        return *languages, wording(self.source), wording(self.context)


@dataclass(frozen=True, slots=True)
class Decision:
    """One token of an ensemble's output, with its probability under each view, by path."""

    token: str
    probabilities: dict[str, float]


@dataclass(slots=True)
class Candidate:
    """One translation of a sentence.

    `path` is `direct`, a pivot's code, a rule's name or another origin; `via` is the text in the
    pivot language, where there is one.
    """

    path: str
    text: str
    via: str | None = None
    score: float | None = None
    flags: list[Flag] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)

    @property
    def is_runner_up(self) -> bool:
        """For a beam search's output: whether it is below the beam's best, like `direct#2`."""
        return "#" in self.path

    def to_json(self) -> Json:
        return {
            "path": self.path,
            "via": self.via,
            "text": self.text,
            "score": self.score,
            "flags": self.flags,
        } | ({"decisions": list(map(asdict, self.decisions))} if self.decisions else {})


@dataclass(slots=True)
class SentenceResult:
    """A strategy's answer for one sentence. `chosen` is the winning path, or the merger."""

    source: str
    translation: str
    chosen: str
    flags: list[Flag] = field(default_factory=list)
    candidates: list[Candidate] = field(default_factory=list)
    confidence: float | None = None
    views: list[View] = field(default_factory=list)
    """For the ensembles and `auto`: each view, whether or not it led to a candidate."""

    def to_json(self) -> Json:
        return {
            "source": self.source,
            "translation": self.translation,
            "chosen": self.chosen,
            "flags": self.flags,
            "candidates": [candidate.to_json() for candidate in self.candidates],
            "views": [
                {"language": view.language, "text": view.text, "flags": list(view.flags)}
                for view in self.views
            ],
        }


@dataclass(slots=True)
class Segment:
    """One translated line, cell or subtitle."""

    source: str
    translation: str
    flags: list[Flag] = field(default_factory=list)
    confidence: float | None = None
    sentences: list[SentenceResult] = field(default_factory=list)
    key: str | None = None
    """Where it stands in its document: a line number, a JSON path, a PO context."""
    hidden_source: str = field(default="", repr=False, compare=False)
    hidden_translation: str = field(default="", repr=False, compare=False)
    """If a format marked spans in the segment: both texts with the tokens of text/spans.py."""
    context: str = ""
    note: str = ""
    region: str = ""
    """Its context and its note for translators, as its file has them, and the target's region."""

    def to_json(self) -> Json:
        optional = {"context": self.context, "note": self.note, "region": self.region}
        return {
            "key": self.key,
            "source": self.source,
            "translation": self.translation,
            "flags": self.flags,
            "confidence": self.confidence,
            "sentences": [sentence.to_json() for sentence in self.sentences],
        } | {name: value for name, value in optional.items() if value}


def base_path(path: str) -> str:
    """Drop the number of a beam's runner-up or an LLM's sample: `direct` for `direct#2`."""
    return path.partition("#")[0]


def merge_flags(*groups: list[Flag] | tuple[Flag, ...]) -> list[Flag]:
    """Every flag once, in order of appearance."""
    return list(dict.fromkeys(flag for group in groups for flag in group))


def wording(text: str) -> str:
    """Equal for texts that differ only in spacing, or in how their accents are encoded."""
    return " ".join(unicodedata.normalize("NFC", text).split())
