"""What an evaluation or a selection finds, as it is stored and reported."""

from dataclasses import asdict, dataclass, field

from .records import DIRECT, Json

UNKNOWN_LANGUAGE = "und"


@dataclass(frozen=True)
class Score:
    """One system's result for one direction (`deu_Latn:ces_Latn`) and metric."""

    system: str
    model: str | None
    direction: str
    metric: str
    score: float
    ci_low: float
    ci_high: float
    p_value: float | None
    """From the test against the direction's first system; None for that system itself."""
    best: bool
    """Whether no other system is significantly better."""
    signature: str
    label: str
    lower_is_better: bool
    published: float | None = None

    def to_json(self) -> Json:
        internal = ("label", "lower_is_better", "published")
        return {name: value for name, value in asdict(self).items() if name not in internal}


@dataclass
class SystemRecord:
    """How one system ran on one direction. It holds no text."""

    system: str
    direction: str
    corpus: str
    settings: Json = field(default_factory=dict)
    """The settings that can change an output."""
    models: dict[str, str] = field(default_factory=dict)
    """The fingerprint of each model, by its setting's name."""
    seconds: float = 0.0
    """The time spent computing its rows, including cached ones that earlier runs computed."""
    tokens: int = 0
    llm_tokens: int = 0
    lead_metric: str = ""
    """The metric of `segment_scores` and `path_scores`."""
    segment_scores: list[float] = field(default_factory=list)
    path_scores: dict[str, float] = field(default_factory=dict)
    top_shares: list[dict[str, float]] = field(default_factory=list)
    """For k = 1, 2, ...: each path's share of the ranker's top k."""
    top_overlaps: dict[str, list[int]] = field(default_factory=dict)
    """By system with another ranker: the sentences whose top k share 0, 1, ..., k candidates."""
    options: Json = field(default_factory=dict)
    """The command's options that set it apart from the system as its config has it."""


@dataclass
class Movement:
    """A score in the previous run and in this one, on the segments that both have."""

    metric: str
    before: float
    after: float
    worse: bool
    p_value: float
    """Holm-corrected for all the run's comparisons."""
    significant: bool = False


@dataclass(frozen=True)
class WorseSegment:
    position: int
    previous_position: int
    before: float
    after: float


@dataclass
class Comparison:
    """A system on a direction, against the experiment's previous run."""

    system: str
    direction: str
    previous_run: str
    changes: list[str]
    """Each begins with `model`, `data` or `settings`."""
    movements: list[Movement] = field(default_factory=list)
    """Empty if no shared segment has another output or reference."""
    worse_count: int = 0
    worse: list[WorseSegment] = field(default_factory=list)
    """The greatest falls first."""

    @property
    def drops(self) -> list[Movement]:
        return [movement for movement in self.movements if movement.significant and movement.worse]


@dataclass(frozen=True)
class Standing:
    """A path's score on the sentences that it ran."""

    path: str
    score: float
    sentences: int


@dataclass(frozen=True)
class Selection:
    """A ranking of the paths for one direction, best first."""

    direction: str
    corpus: str
    metric: str
    signature: str
    exhaustive: bool
    top: int
    sentences: int
    ranking: list[Standing]

    @property
    def paths(self) -> list[str]:
        """The selected paths: `direct`, or a pivot's code."""
        return [standing.path for standing in self.ranking[: self.top]]

    @property
    def translations(self) -> int:
        """How many model translations the ranking took. A path through a pivot takes two."""
        return sum(_hops(standing.path) * standing.sentences for standing in self.ranking)

    @property
    def exhaustive_translations(self) -> int:
        return sum(_hops(standing.path) * self.sentences for standing in self.ranking)

    def to_json(self) -> Json:
        return asdict(self) | {
            "paths": self.paths,
            "translations": self.translations,
            "exhaustive_translations": self.exhaustive_translations,
        }


def _hops(path: str) -> int:
    return 1 if path == DIRECT else 2
