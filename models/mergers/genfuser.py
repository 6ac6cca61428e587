"""LLM-Blender's GenFuser (Jiang, Ren and Lin 2023): a Flan-T5 that rewrites the best candidates."""

from functools import partial
from pathlib import Path
from typing import Any

from ...core.merging_recipes import MergeRecipe
from ...core.prompts import translation_instruction
from ...core.records import Flag, Json, Row
from ..batching import map_batches
from ..pretrained import as_plain_text, load_pretrained, special_tokens

DEFAULT_MODEL = "llm-blender/gen_fuser_3b"

_CANDIDATE_TOKENS = 128
_INPUT_TOKENS = 1024
# The output limit is twice a candidate's, so only an output stuck in a loop reaches it.
_OUTPUT_TOKENS = 2 * _CANDIDATE_TOKENS
_LAST_LINE = "Summarize candidates into a better one for the given instruction:"


class GenFuser:
    def __init__(self, folder: Path, device: Any) -> None:
        from transformers import AutoModelForSeq2SeqLM

        model, self.tokenizer = load_pretrained(AutoModelForSeq2SeqLM, folder, "a GenFuser model")
        self.model: Any = model.to(device)
        self.special = special_tokens(self.tokenizer)

    def merge(self, recipe: MergeRecipe, inputs: list[Json], batch_size: int | None) -> list[Row]:
        prompts = [self.prompt(item) for item in inputs]
        rows = [self._encode(text)[:_INPUT_TOKENS] for text, _ in prompts]
        outputs = map_batches(partial(self._generate, recipe.beam or 1), rows, len, batch_size)
        return [
            self._read(output, cut or len(row) == _INPUT_TOKENS)
            for output, row, (_, cut) in zip(outputs, rows, prompts, strict=True)
        ]

    def prompt(self, item: Json) -> tuple[str, bool]:
        """The model's input, and whether the best candidate had to be shortened for it."""
        language, source = item["source"]
        plain = [as_plain_text(text, self.special) for text in item["candidates"]]
        shortened = [self._shortened(text) for text in plain]
        parts = [
            f"Instruction: {translation_instruction(language, item['target'])}",
            f"Input: {as_plain_text(source, self.special)}",
            *(f"Candidate {i}: <extra_id_{i}>:{text}" for i, text in enumerate(shortened)),
            _LAST_LINE,
        ]
        return "</s>".join(parts), shortened[0] != plain[0]

    def _encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False, verbose=False)

    def _shortened(self, text: str) -> str:
        ids = self._encode(text)
        if len(ids) <= _CANDIDATE_TOKENS:
            return text
        return self.tokenizer.decode(ids[:_CANDIDATE_TOKENS]) + "..."

    def _generate(self, beam: int, rows: list[list[int]]) -> list[list[int]]:
        batch = self.tokenizer.pad({"input_ids": rows}, return_tensors="pt").to(self.model.device)
        outputs = self.model.generate(
            **batch, num_beams=beam, do_sample=False, max_new_tokens=_OUTPUT_TOKENS
        )
        return outputs[:, 1:].tolist()

    def _read(self, ids: list[int], input_was_cut: bool) -> Json:
        ended = self.tokenizer.eos_token_id in ids
        ids = ids[: ids.index(self.tokenizer.eos_token_id)] if ended else ids
        flags: list[Flag] = ["truncated"] if input_was_cut or not ended else []
        if self.tokenizer.unk_token_id in ids:
            flags.append("unknown_characters")
        text = self.tokenizer.decode(ids, skip_special_tokens=True)
        return {"text": " ".join(text.split()), "flags": flags, "tokens": len(ids)}
