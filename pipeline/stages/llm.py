"""Cached requests to an LLM's server, within the run's spending cap."""

import os
from dataclasses import asdict, replace

from ...core.errors import InputError, RunFailed
from ...core.merging_recipes import Connection, LlmRecipe
from ...core.prompts import MERGE_PROMPT, check_prompt, render_prompt
from ...core.records import Failure, Json, Row
from ...core.settings import Settings
from ...core.settings.merging import check_url, split_server
from ...core.stages import MERGE, Stage
from ...formats import read_lines
from ...models.llm import budget
from ...models.llm.replies import read_reply
from ...models.llm.server import OPENAI_URL, Unavailable, read_key
from ...storage.rows import find_rows
from ..cache import Dispatch
from ..plan import Plan

# After this many requests in a row have used up their retries, the server is taken to be down.
_MOST_FAULTS_IN_A_ROW = 32
_SERVER_DOWN = Failure("not sent, because the server kept failing")
_UNUSABLE = {
    "refusal": "The LLM refused some sentences.",
    "empty": "Some of the LLM's replies were empty.",
    "truncated": "Some of the LLM's replies were cut off; --llm-reply-tokens sets their limit.",
}


def llm_recipe(settings: Settings, model: str | None, prompt: str, temperature: float) -> LlmRecipe:
    """The recipe for `model`, which is NAME or NAME@URL. Raises if the name or key is missing."""
    if not model:
        raise InputError(
            "Name the LLM with --llm-model, and its server with --llm-url unless that is OpenAI. "
            "There is no default, because hosted models are retired. --strategy best needs no LLM."
        )
    name, own_url = split_server(model)
    url = own_url or main_url(settings)
    # The key belongs to the main server, and no other gets to see it.
    key_variable = settings.llm_key_variable if url == main_url(settings) else None
    if not read_key(key_variable) and url == OPENAI_URL and not settings.dry_run:
        raise InputError(
            f"OpenAI needs a key: set {settings.llm_key_variable}. For another server, "
            "give its address with --llm-url."
        )
    return LlmRecipe(
        url=url,
        model=name,
        prompt=prompt,
        temperature=temperature,
        # So narrow a nucleus would make every sample the same.
        top_p=None if temperature else 0.1,
        reply_tokens=settings.llm_reply_tokens,
        thinking=settings.llm_thinking,
        connection=Connection(
            key_variable=key_variable, timeout=settings.llm_timeout, retries=settings.llm_retries
        ),
    )


def main_url(settings: Settings) -> str:
    """The one server that is sent the key."""
    try:
        return settings.llm_url or check_url(os.environ.get("OPENAI_BASE_URL") or OPENAI_URL)
    except ValueError as error:
        raise InputError(f"Bad value for OPENAI_BASE_URL: {error}.") from None


def prompt_for(plan: Plan, default: str) -> str:
    if (path := plan.settings.llm_prompt) is None:
        return default
    template = "\n".join(read_lines(path))
    check_prompt(template, str(path), merges=default == MERGE_PROMPT)
    return template


def usable_text(plan: Plan, row: Row, item: Json) -> str | None:
    """A reply's cleaned text. Replies are stored raw, so that cleaning can improve for free."""
    if isinstance(row, Failure):
        return None
    reply = read_reply(row, item)
    if reply.text is None:
        plan.workspace.note(_UNUSABLE[reply.status])
    return reply.text


def _is_cut_by_another_limit(row: Row, recipe: LlmRecipe) -> bool:
    if isinstance(row, Failure):
        return False
    return row["finish_reason"] == "length" and row["reply_tokens"] != recipe.reply_tokens


class Llm:
    """One recipe's requests. Each is a chunk of its own, so its reply is stored as it returns."""

    def __init__(self, plan: Plan, recipe: LlmRecipe, stage: Stage = MERGE) -> None:
        self._plan, self.recipe, self.stage = plan, recipe, stage
        self.workspace, self.settings = plan.workspace, plan.settings
        ledger = plan.workspace.llms
        self._rehearsed = ledger.rehearsed
        self.usage, self.health = ledger.usage, ledger.health[recipe.url, recipe.model]
        self.dispatch = Dispatch(
            label=recipe.model,
            chunk_size=1,
            concurrency=plan.settings.llm_concurrency,
            is_paid=True,
            admit=self._admit,
            on_chunk=self._count,
            stand_in=self._rehearse,
        )

    def ask(self, inputs: list[Json]) -> list[Row]:
        """A raw reply or a failure for each input of `LlmRecipe`."""
        rows = self._replies(inputs)
        # Two limits can share a key, so a reply that another limit cut off is asked for again.
        cut = [n for n, row in enumerate(rows) if _is_cut_by_another_limit(row, self.recipe)]
        if cut:
            again = Llm(self._plan, self.recipe.model_copy(update={"version": 2}), self.stage)
            for n, row in zip(cut, again._replies([inputs[n] for n in cut]), strict=True):
                rows[n] = row
        return rows

    def _replies(self, inputs: list[Json]) -> list[Row]:
        dispatch = self.dispatch
        self.workspace.extras["llm"] = asdict(self.usage)
        if self.settings.max_llm_tokens is not None and not self.settings.dry_run:
            self._send_within(self.settings.max_llm_tokens, inputs)
            dispatch = replace(
                dispatch, admit=lambda _: budget.OVER_CAP, on_chunk=None, concurrency=1
            )
        rows = self.workspace.cache.rows(self.stage, self.recipe, inputs, dispatch)
        if budget.OVER_CAP in rows or budget.CUT_BY_CAP in rows:
            self.workspace.note(
                f"--max-llm-tokens {self.settings.max_llm_tokens} is reached, so some sentences "
                "got no reply. The next run goes on from there."
            )
        self.health.has_replies |= not all(isinstance(row, Failure) for row in rows)
        self._judge()
        return rows

    def _send_within(self, cap: int, inputs: list[Json]) -> None:
        pending = dict(zip(self.recipe.keys(inputs), inputs, strict=True))
        known = find_rows(self.workspace.database, self.stage.table, list(pending))
        known = known | self.workspace.cache.window[self.stage]
        items = [item for key, item in pending.items() if key not in known]
        estimates = [budget.estimate_range(self.recipe, item) for item in items]
        while items:
            left = cap - self.usage.tokens
            count, allowance, spare = budget.next_wave(estimates, left)
            if not count:
                break
            limits = {"reply_allowance": allowance, "spare_tokens": spare}
            connection = self.recipe.connection.model_copy(update=limits)
            recipe = self.recipe.model_copy(update={"connection": connection})
            if budget.CUT_BY_CAP in self.workspace.cache.rows(
                self.stage, recipe, items[:count], self.dispatch
            ):
                self.usage.tokens = cap
                self.workspace.extras["llm"] = asdict(self.usage)
            del items[:count], estimates[:count]

    def _admit(self, inputs: list[Json]) -> Failure | None:
        return _SERVER_DOWN if self.health.faults_in_a_row >= _MOST_FAULTS_IN_A_ROW else None

    def _count(self, inputs: list[Json], rows: list[Row]) -> None:
        [row] = rows
        if row is _SERVER_DOWN:
            return
        self.usage.requests += 1
        if isinstance(row, Failure):
            self.usage.failed += 1
            self.usage.tokens += row.tokens
            self.health.faults_in_a_row += isinstance(row, Unavailable)
            self.health.last_failure = row
        else:
            self.usage.prompt_tokens += row["prompt_tokens"]
            self.usage.completion_tokens += row["completion_tokens"]
            self.usage.tokens += row["tokens"] + row.get("lost_tokens", 0)
            self.health.answered += 1
            self.health.faults_in_a_row = 0
        self.workspace.extras["llm"] = asdict(self.usage)

    def _rehearse(self, item: Json) -> Json:
        if not self.health.answered:
            self.workspace.note(
                f"Prompts like this would go to {self.recipe.model} at {self.recipe.url}:\n"
                + render_prompt(self.recipe.prompt, item)
            )
        prompt, reply = budget.estimate_request(self.recipe.prompt, item)
        text = f"{item['source'][1]} {self.recipe.model} {self.recipe.sample}"
        text += f" {item['source'][0]} {item['target']}" if self.stage != MERGE else ""
        counts = {"prompt_tokens": prompt, "completion_tokens": reply, "tokens": prompt + reply}
        [key] = self.recipe.keys([item])
        if key not in self._rehearsed:
            self._rehearsed.add(key)
            self._count([item], [counts])
        if (cap := self.settings.max_llm_tokens) is not None and self.usage.tokens > cap:
            self.workspace.note(
                f"--max-llm-tokens {cap} may not be enough for all of these requests."
            )
        return {"reply": text, "finish_reason": "stop"}

    def _judge(self) -> None:
        """If the server failed, fail the run: now if it has no replies, or else after writing."""
        health = self.health
        if self.workspace.verdict == health.verdict:
            self.workspace.verdict = health.verdict = None
        gave_up = health.faults_in_a_row >= _MOST_FAULTS_IN_A_ROW
        if health.last_failure is None or (health.answered and not gave_up):
            return
        what = "kept failing" if health.answered else "failed every request"
        verdict = f"The LLM {self.recipe.model} {what}: {health.last_failure.reason}."
        if not health.has_replies and self.settings.llm_when == "always":
            raise RunFailed(verdict)
        self.workspace.verdict = health.verdict = (
            f"{verdict} The output is written, with those sentences flagged; "
            "the next run asks only for them."
        )
