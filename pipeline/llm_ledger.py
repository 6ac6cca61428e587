"""What has been spent on LLMs' servers, and how each has fared."""

from collections import defaultdict
from dataclasses import dataclass, field

from ..core.records import Failure


@dataclass
class Usage:
    """The summary's entry `llm`. In a dry run it is an estimate."""

    requests: int = 0
    failed: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    tokens: int = 0


@dataclass
class Health:
    """How one model on one server has fared."""

    answered: int = 0
    has_replies: bool = False
    """Stored replies count too."""
    faults_in_a_row: int = 0
    last_failure: Failure | None = None
    verdict: str | None = None


@dataclass
class LlmLedger:
    usage: Usage = field(default_factory=Usage)
    health: dict[tuple[str, str], Health] = field(default_factory=lambda: defaultdict(Health))
    rehearsed: set[bytes] = field(default_factory=set)
    """A dry run's requests so far. Systems that share a request would send it once."""
