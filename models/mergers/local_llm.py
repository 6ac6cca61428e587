"""A causal language model in this process, given the same prompt as a served one."""

import inspect
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers import AutoModelForCausalLM, GenerationConfig

from ...core.prompts import render_prompt
from ...core.records import Json, Row
from ...core.training import Example, LocalLlmRecipe
from ...engine.devices import dtype_on, keeping_random_state, seed_device
from ...engine.prompted import chat_prompt
from ...engine.stepper import Tokens, pad_left
from ..batching import map_batches
from ..pretrained import as_plain_text, load_pretrained, special_tokens


class _Question(NamedTuple):
    prompt: Tokens
    room: int
    """The most tokens of the reply."""


class LocalLlm:
    def __init__(self, folder: Path, device: torch.device, **options: Any) -> None:
        """`options` are for `from_pretrained`."""
        options.setdefault("dtype", dtype_on(device))
        model, self.tokenizer = load_pretrained(
            AutoModelForCausalLM, folder, "a causal language model", **options
        )
        self.model: Any = model if "device_map" in options else model.to(device)
        self.device = device
        self._special = special_tokens(self.tokenizer)
        self._end: int = self.tokenizer.eos_token_id
        own = model.generation_config.eos_token_id
        self._ends = sorted({self._end, *(own if isinstance(own, list) else [own])} - {None})
        self._context: int = getattr(model.config, "max_position_embeddings", None) or 2**20
        self._skips_logits = "logits_to_keep" in inspect.signature(model.forward).parameters
        # A model's own defaults, such as sampling or a penalty on repeats, would alter replies.
        model.generation_config = GenerationConfig(eos_token_id=self._ends, pad_token_id=self._end)

    def text_tokens(self, text: str) -> list[int]:
        plain = as_plain_text(text, self._special)
        return self.tokenizer.encode(plain, add_special_tokens=False, verbose=False)

    def prompt_tokens(self, template: str, item: Json) -> Tokens:
        prompt = as_plain_text(render_prompt(template, item), self._special)
        if not self.tokenizer.chat_template:
            return tuple(self.tokenizer.encode(prompt + "\n", verbose=False))
        chat = chat_prompt(self.tokenizer, prompt)
        return tuple(self.tokenizer.encode(chat, add_special_tokens=False, verbose=False))

    def token_losses(self, template: str, examples: Sequence[Example]) -> Tensor:
        """The loss of each reply token and end token. The prompt has none."""
        replies = [(*self.text_tokens(example.reference), self._end) for example in examples]
        sequences = [
            (self.prompt_tokens(template, example.item) + reply[:-1])[-self._context :]
            for example, reply in zip(examples, replies, strict=True)
        ]
        tokens, real = pad_left(sequences, self.device, self._end)
        wanted, scored = pad_left(replies, self.device)  # [sentences, longest reply]
        length = wanted.shape[1]
        logits = self.model(
            input_ids=tokens,
            attention_mask=real.long(),
            position_ids=(real.cumsum(1) - 1).clamp_min(0),
            use_cache=False,
            **({"logits_to_keep": length} if self._skips_logits else {}),
        ).logits[:, -length:]
        return nn.functional.cross_entropy(logits[scored].float(), wanted[scored], reduction="none")

    def merge(
        self, recipe: LocalLlmRecipe, inputs: list[Json], batch_size: int | None
    ) -> list[Row]:
        self.model.eval()
        questions = [self._question(recipe, item) for item in inputs]
        if recipe.temperature:
            keys = recipe.keys(inputs)
            replies = list(map(partial(self._sample, recipe.temperature), questions, keys))
        else:
            replies = map_batches(self._generate, questions, lambda q: len(q.prompt), batch_size)
        return [self._row(reply) for reply in replies]

    def _question(self, recipe: LocalLlmRecipe, item: Json) -> _Question:
        prompt = self.prompt_tokens(recipe.prompt, item)
        # A token holds a byte at least, and some scripts take three bytes where Latin takes one.
        room = recipe.reply_tokens or 3 * len(item["source"][1].encode()) + 32
        return _Question(prompt, min(room, self._context - len(prompt)))

    def _sample(self, temperature: float, question: _Question, key: bytes) -> list[int]:
        """Sample one reply, seeded by its cache key, so that it does not depend on its batch."""
        with keeping_random_state(self.device):
            seed_device(self.device, int.from_bytes(key[:7]))
            return self._generate([question], do_sample=True, temperature=temperature, top_k=0)[0]

    def _generate(self, questions: list[_Question], **sampling: Any) -> list[list[int]]:
        longest = max(len(question.prompt) for question in questions)
        room = max(question.room for question in questions)
        if len(questions) > 1 and longest + room > self._context:
            return [self._generate([question])[0] for question in questions]
        if room < 1:
            return [[] for _ in questions]
        tokens, real = pad_left([one.prompt for one in questions], self.device, self._end)
        outputs = self.model.generate(
            input_ids=tokens, attention_mask=real.long(), max_new_tokens=room, **sampling
        )
        replies = outputs[:, longest:].tolist()
        return [reply[: one.room] for reply, one in zip(replies, questions, strict=True)]

    def _row(self, tokens: list[int]) -> Json:
        end = next((place for place, token in enumerate(tokens) if token in self._ends), None)
        reply = self.tokenizer.decode(tokens[:end], skip_special_tokens=True)
        reason = "length" if end is None else "stop"
        return {"reply": reply, "finish_reason": reason, "tokens": len(tokens[:end])}
