"""Settings of the translation model and of decoding."""

from typing import Literal

from .changes import CANDIDATES, NOTHING, OUTPUT, PATHS, TRAINING
from .fields import Group, ModelName, Names, UserPath, setting
from .panels import COMMON, COMPUTING, DECODING, GENERATING, MERGING, MODEL, PIVOTING, RANK, RUN


class TranslationSettings(Group):
    preset: str | None = setting(None, COMMON, NOTHING, "score", "doctor")
    """A named bundle of settings: lite, multipivot, pivote or full."""
    config: UserPath | None = setting(
        None, COMMON, NOTHING, only=(*COMPUTING, "doctor", "report", "cache")
    )
    """A TOML file of settings."""
    model: ModelName = setting(
        "facebook/nllb-200-distilled-600M", COMMON, OUTPUT, "doctor", file=True
    )
    """The translation model: a Hugging Face id or a folder."""
    family: str | None = setting(None, MODEL, OUTPUT)
    """How the model marks languages (nllb, m2m100, small100, madlad, t5), if not as detected."""
    strategy: str = setting("auto", COMMON, OUTPUT, only=MERGING)
    """How to translate: auto, direct, pivot:LANG, multiavg, maxens, logavg, best, mbr, llm, ..."""
    pivots: Names | None = setting(None, COMMON, CANDIDATES, only=PIVOTING, pinned=True)
    """Pivot languages, comma-separated, or `selected`. `direct` adds the direct path."""
    beam: int = setting(5, MODEL, TRAINING, pinned=True, ge=1, le=1000)
    """The beam width."""
    precision: Literal["auto", "fp32", "bf16", "int8"] = setting(
        "auto", MODEL, CANDIDATES, pinned=True
    )
    """The arithmetic. `auto` is the fastest that is safe for this model on this machine."""
    source_contrast: float = setting(
        0.0, MODEL, PATHS, "select", only=GENERATING, pinned=True, ge=0, lt=1
    )
    """How strongly to avoid output that would fit any other source too."""
    language_contrast: float = setting(
        0.0, MODEL, PATHS, "select", only=GENERATING, pinned=True, ge=0, lt=1
    )
    """How strongly to avoid output in the wrong language."""
    guards: Literal["flag", "enforce"] = setting(
        "flag", RANK, CANDIDATES, "train trice", pinned=True
    )
    """With `enforce`, a flagged candidate never beats a clean one. `auto` always enforces."""
    strict: bool = setting(False, RUN, NOTHING, only=DECODING)
    """Fail the run, once its output is written, if any segment is flagged."""
    refresh_models: bool = setting(False, RUN, NOTHING)
    """Move hub models to their newest commit, and choose `--precision auto` again."""
    device: str = setting("auto", RUN, NOTHING, "doctor")
    """auto, cpu, cuda, cuda:N or mps."""
    batch_size: int | None = setting(None, RUN, NOTHING, ge=1)
    """The most sentences in a batch. By default a token budget alone decides."""
    threads: int | None = setting(None, RUN, NOTHING, ge=1)
    """CPU threads for the model."""
