"""Settings for candidates, rankers, mergers and LLMs."""

from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator

from ..plugins import name_or_object
from .changes import CANDIDATES, NOTHING, OUTPUT
from .fields import Group, ModelName, Names, UserPath, setting, split_commas
from .panels import GENERATING, LLM, MERGING, MODEL, RANK


def check_url(url: str) -> str:
    """Refuse an address that could hold a secret, since it is stored with each reply."""
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("give the server's address in the form http://localhost:8080/v1")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError("the address may hold no password or query: put the key in OPENAI_API_KEY")
    return parts.geturl().rstrip("/")


def check_model(name: str) -> str:
    split_server(name)
    return name


def _check_utility(name: str) -> str:
    if name not in ("chrf", "comet", "metricx") and ".py" not in name:
        raise ValueError("choose chrf, comet or metricx, or your own as FILE.py:CLASS")
    return name


def split_server(model: str) -> tuple[str, str | None]:
    """`name@http://host/v1` as its name and address. A name may itself hold an `@`."""
    name, found, rest = model.partition("@http")
    return (name, check_url("http" + rest)) if found else (model, None)


ModelOrServer = Annotated[ModelName, AfterValidator(check_model)]


class MergingSettings(Group):
    candidates: Names = setting(("direct", "pivots", "multiavg"), RANK, CANDIDATES)
    """Where candidates come from: direct, pivots, multiavg, maxens, logavg, sampled or llm."""
    direct_model: ModelOrServer | None = setting(None, MODEL, OUTPUT, only=GENERATING, file=True)
    """A model fine-tuned on the pair, for the direct path."""
    samples: int = setting(0, LLM, CANDIDATES, ge=0)
    """How many samples join the candidates: each LLM's, and the model's with `sampled`."""
    sample_models: Annotated[tuple[ModelOrServer, ...], BeforeValidator(split_commas)] = setting(
        (), LLM, CANDIDATES
    )
    """More models, for candidates or `eva`: NAME, NAME@URL, a folder or HUB-ID@local."""
    temperature: float = setting(0.0, LLM, OUTPUT, ge=0, le=2)
    """The temperature of an LLM's own translations. Merging always uses 0."""
    ranker: Annotated[str, name_or_object("score")] = setting(
        "agreement", RANK, CANDIDATES, "doctor", file=True
    )
    """agreement, cometkiwi, metricx, embedding, pairranker, oracle, oracle-comet, fixed,
    FILE.py:CLASS or a file from `train ranker`."""
    ranker_model: ModelName | None = setting(None, RANK, CANDIDATES, file=True)
    """The ranker's weights, if not its default: a Hugging Face id or a folder."""
    top_k: int = setting(3, RANK, OUTPUT, ge=1)
    """How many of the best candidates a merger reads."""
    utility: Annotated[str, AfterValidator(_check_utility)] = setting(
        "chrf", RANK, OUTPUT, only=(*MERGING, "doctor"), file=True
    )
    """The metric by which `mbr` compares two candidates: chrf, comet, metricx or FILE.py:CLASS."""
    merger_model: ModelName | None = setting(None, RANK, OUTPUT, only=MERGING, file=True)
    """The merger's weights: a Hugging Face id or a folder."""
    llm_model: str | None = setting(None, LLM, OUTPUT, "doctor")
    """The LLM's name on its server."""
    llm_url: Annotated[str, AfterValidator(check_url)] | None = setting(None, LLM, OUTPUT, "doctor")
    """An OpenAI-compatible server. The default is OPENAI_BASE_URL, or else OpenAI."""
    llm_key_variable: str = setting(
        "OPENAI_API_KEY", LLM, NOTHING, "doctor", pattern=r"^[A-Z_][A-Z0-9_]*$"
    )
    """The name of the environment variable that holds the server's key."""
    llm_prompt: UserPath | None = setting(None, LLM, OUTPUT)
    """A file with a prompt to use in place of the paper's."""
    llm_when: Literal["always", "disagree"] = setting("always", LLM, OUTPUT, only=MERGING)
    """With `disagree`, only sentences whose best candidates differ materially are sent."""
    llm_concurrency: int = setting(8, LLM, NOTHING, ge=1, le=256)
    """How many requests are in flight at once."""
    llm_timeout: float = setting(120.0, LLM, NOTHING, gt=0)
    """Seconds to wait for a whole reply."""
    llm_retries: int = setting(4, LLM, NOTHING, ge=0)
    """How often a request is sent again after a transport fault."""
    llm_reply_tokens: int | None = setting(None, LLM, OUTPUT, ge=1)
    """The longest reply, reasoning included. By default it follows the sentence's length."""
    llm_thinking: bool = setting(False, LLM, OUTPUT)
    """Let a served model reason before it replies. By default its server is asked not to."""
    max_llm_tokens: int | None = setting(None, LLM, OUTPUT, ge=0)
    """The most tokens that a run may spend, prompts and replies together."""
