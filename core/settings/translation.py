"""Settings of the translation model and of decoding."""

import math
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, PlainSerializer

from ..plugins import name_or_object
from ..routes import parse_routes
from .changes import CANDIDATES, NOTHING, OUTPUT, PATHS, TRAINING
from .fields import Group, ModelName, Names, UserPath, setting
from .merging import ModelOrServer, check_model
from .panels import (
    COMMON,
    COMPUTING,
    DECODING,
    GENERATING,
    MERGING,
    MODEL,
    PIVOTING,
    RANK,
    RUN,
    TRANSLATING,
)

# JSON has no infinity, so it is written as text.
_MayBeInfinite = Annotated[
    float, Field(ge=0), PlainSerializer(lambda x: x if x < math.inf else "inf", when_used="json")
]


def _check_routes(texts: tuple[str, ...]) -> tuple[str, ...]:
    for route in parse_routes(texts):
        check_model(route.model)
    return texts


class TranslationSettings(Group):
    preset: str | None = setting(None, COMMON, NOTHING, "score", "check", "doctor")
    """A named bundle of settings: lite, multipivot, pivote or full."""
    config: UserPath | None = setting(
        None, COMMON, NOTHING, only=(*COMPUTING, "doctor", "report", "cache")
    )
    """A TOML file of settings."""
    model: ModelOrServer = setting(
        "facebook/nllb-200-distilled-600M", COMMON, OUTPUT, "check", "doctor", file=True
    )
    """The translation model: a Hugging Face id, a folder, or NAME@URL for one on a server."""
    routes: Annotated[Names, AfterValidator(_check_routes)] = setting(
        (), MODEL, PATHS, "select", only=GENERATING, file=True
    )
    """Other models for some hops: `eng:ast=MODEL,*:kor=MODEL`. --model takes the rest."""
    family: str | None = setting(None, MODEL, OUTPUT, "check")
    """How --model is told the languages (nllb, small100, t5, llm, ...), if not as detected."""
    strategy: Annotated[str, name_or_object("translate")] = setting(
        "auto", COMMON, OUTPUT, only=MERGING, file=True
    )
    """How to translate: auto, direct, pivot:LANG, multiavg, maxens, logavg, best, mbr, llm, ..."""
    effort: Literal["low", "normal", "high"] = setting(
        "normal", COMMON, OUTPUT, "train ranker", only=TRANSLATING
    )
    """How much work `auto` spends."""
    pivots: Names | None = setting(None, COMMON, CANDIDATES, "train ranker", only=PIVOTING)
    """Pivot languages, comma-separated, or `selected`. `direct` adds the direct path."""
    beam: int = setting(5, MODEL, TRAINING, ge=1, le=1000)
    """The beam width."""
    beam_margin: _MayBeInfinite | None = setting(None, MODEL, PATHS, "select", only=GENERATING)
    """Drop a beam this far behind the best, in log p; inf drops none. It is 1, but inf in fp32."""
    precision: Literal["auto", "fp32", "bf16", "fp16", "int8", "int8-screened"] = setting(
        "auto", MODEL, CANDIDATES, "check", "score"
    )
    """The number format that the model computes in. `auto` picks the fastest safe one."""
    source_contrast: float = setting(0.0, MODEL, PATHS, "select", only=GENERATING, ge=0, lt=1)
    """How strongly to avoid output that would fit any other source too."""
    language_contrast: float = setting(0.0, MODEL, PATHS, "select", only=GENERATING, ge=0, lt=1)
    """How strongly to avoid output in the wrong language."""
    guards: Literal["flag", "enforce"] = setting("enforce", RANK, CANDIDATES, "train trice")
    """`enforce` prefers candidates without flags. `flag` goes by score alone, except in `auto`."""
    meaning_model: ModelName | None = setting(
        None, RANK, OUTPUT, only=(*MERGING, "score", "check"), file=True
    )
    """The translation model or sentence encoder that checks meaning, or `none`. By default, the
    model that translates."""
    explain: bool = setting(False, MODEL, NOTHING, only=("translate", "evaluate"))
    """For an ensemble, add each path's own translation and each token's probabilities."""
    strict: bool = setting(False, RUN, NOTHING, "check", only=DECODING)
    """Fail the run, once its output is written, if any segment is flagged."""
    refresh_models: bool = setting(False, RUN, NOTHING)
    """Move hub models to their newest commit, and choose `--precision auto` again."""
    device: str = setting("auto", RUN, NOTHING, "doctor")
    """auto, cpu, cuda, cuda:N or mps."""
    batch_size: int | None = setting(None, RUN, NOTHING, ge=1)
    """The most sentences in a batch. By default a token budget alone decides."""
    threads: int | None = setting(None, RUN, NOTHING, ge=1)
    """CPU threads for the model."""
