"""Settings for corpora, metrics and pivot selection."""

from pathlib import Path
from typing import Literal

from platformdirs import user_cache_path

from .changes import CANDIDATES, DATA, NOTHING, OUTPUT
from .fields import Group, ModelName, Names, UserPath, setting
from .panels import CORPUS, METRICS, RANK, SELECT, TRANSLATING


class EvaluationSettings(Group):
    corpus: ModelName | None = setting(None, CORPUS, DATA, file=True, shared=True)
    """flores200, flores101, opus:NAME, news-commentary, hf:NAME, a folder in FLORES's layout or a
    pattern such as `data/val.{lang}`. `:SPLIT` at the end chooses the split."""
    directions: Names = setting((), CORPUS, DATA, only=("evaluate",), shared=True)
    """The directions to evaluate: `de:cs,cs:de`."""
    strategies: Names = setting((), CORPUS, DATA, only=("evaluate",))
    """The strategies to evaluate, each as a system. The first is the baseline."""
    limit: int | None = setting(None, CORPUS, DATA, "score", "train", shared=True, ge=1)
    """Use only the corpus's first lines."""
    corpus_seed: int = setting(0, CORPUS, DATA, "train", shared=True)
    """The seed that splits OPUS and News-Commentary into train, dev and test."""
    download_dir: UserPath | None = setting(None, CORPUS, NOTHING, "score", "train", *TRANSLATING)
    """Where corpora, spBLEU's model and eva's mappings are kept, if not in the user's cache."""
    metrics: Names = setting(
        ("bleu", "chrf", "chrf++", "hallucination", "unfaithful"),
        METRICS,
        DATA,
        "doctor",
        file=True,
        shared=True,
    )
    """Any of bleu, spbleu, chrf, chrf++, comet, metricx, metricx_qe, hallucination, unfaithful,
    tng, off_target and FILE.py:CLASS."""
    spbleu_model: ModelName = setting("flores200", METRICS, DATA, "select", file=True, shared=True)
    """spBLEU's SentencePiece model: flores200 or flores101, which are downloaded, or a file."""
    comet_model: ModelName = setting(
        "Unbabel/wmt22-comet-da", METRICS, OUTPUT, "select", *RANK.commands, file=True
    )
    """The reference-based COMET model: a Hugging Face id or a folder."""
    metricx_model: ModelName = setting(
        "google/metricx-24-hybrid-large-v2p6", METRICS, CANDIDATES, *RANK.commands, file=True
    )
    """MetricX-24, as a metric, ranker or utility: a Hugging Face id or a folder."""
    hallucination_chrf: Literal["chrf", "chrf++", "chrf+++", "chrf3"] = setting(
        "chrf", METRICS, DATA, shared=True
    )
    """The chrF variant under which a segment below 20 counts as a hallucination."""
    experiment: str | None = setting(None, METRICS, NOTHING, shared=True)
    """The name under which evaluations are compared over time. The default is the config file,
    or without one the corpus."""
    fail_on_regression: bool = setting(False, METRICS, NOTHING, shared=True)
    """Fail the run if a score is significantly worse than in the experiment's previous run."""
    published: UserPath | None = setting(None, METRICS, NOTHING, shared=True)
    """A TSV file of published scores, which the report shows beside the measured ones."""
    pool: Names | None = setting(None, SELECT, DATA)
    """The pivots to select from. The default is the bridge languages that the model knows."""
    select_corpus: ModelName | None = setting(None, SELECT, DATA, file=True)
    """Make `--pivots selected` rank the paths on this corpus, instead of using a stored ranking."""
    select_metric: Literal["bleu", "spbleu", "chrf", "chrf++", "comet"] = setting(
        "bleu", SELECT, DATA
    )
    """The metric that ranks the paths."""
    select_top: int = setting(4, SELECT, DATA, ge=1)
    """How many paths a selection keeps."""
    exhaustive: bool = setting(False, SELECT, DATA)
    """Translate every sentence along every path, instead of dropping weak paths early."""

    @property
    def download_path(self) -> Path:
        return self.download_dir or user_cache_path("pivotmt", appauthor=False) / "downloads"
