"""The vocabulary of a decoder-only model, which is told the languages in a prompt."""

import re
from collections.abc import Iterable
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any

from ..core.families import Family
from ..core.prompting import PLAIN_PROMPT, tag_of
from ..core.prompts import render_prompt
from .checkpoint import read_json
from .stepper import Tokens
from .vocabulary import Vocabulary

_SLOT, _ADVICE_SLOT = "PIVOTMTSOURCE", "PIVOTMTADVICE"
# Some chat templates write today's date, which would change a sentence's result from day to day.
_TODAY = date(2025, 1, 1)
_NOW = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")
# Not every model lists the token that ends its turn among its end tokens.
_TURN_ENDS = ("<end_of_turn>", "<|im_end|>", "<|eot_id|>")
_LINE_BREAKS = ("\n", "Ċ", "<0x0A>")


def chat_prompt(tokenizer: Any, content: Any) -> str:
    """A user's turn and the opening of the reply, alike in training and in every use of a model."""
    # transformers 5 passes no function to a template, so the date is written into its text.
    template = _NOW.sub(lambda call: repr(_TODAY.strftime(call[2])), tokenizer.get_chat_template())
    return tokenizer.apply_chat_template(
        [{"role": "user", "content": content}],
        chat_template=template,
        add_generation_prompt=True,
        tokenize=False,
        enable_thinking=False,
    )


class PromptedVocabulary(Vocabulary):
    def __init__(self, folder: Path, family: Family) -> None:
        from transformers import AutoTokenizer

        assert family.prompting
        self.family, self._prompting = family, family.prompting
        self._tokenizer: Any = AutoTokenizer.from_pretrained(folder)
        self.ids = self._tokenizer.get_vocab()
        self.languages = self._prompting.known_languages()
        config = read_json(folder, "config.json")
        config |= config.get("text_config", {})
        self.positions = config.get("max_position_embeddings") or config.get("n_positions", 2**20)
        # `train llm --task translate` records the prompt that the model has learned.
        learned = read_json(folder, "training.json").get("prompt") or "{candidates}"
        self._learned = None if "{candidates}" in learned else learned
        self._is_chat = bool(self._tokenizer.chat_template) and self._prompting.turn != "raw"

        self.ends = self._end_tokens(read_json(folder, "generation_config.json") or config)
        self.end = self.ends[0]
        self.unknown = self.ids.get("<unk>", -1)
        added = self._tokenizer.added_tokens_decoder.values()
        control = {*self._tokenizer.all_special_tokens, *(t.content for t in added if t.special)}
        self.control = {self.ids[token] for token in control if token in self.ids}
        self._control_text = re.compile("|".join(map(re.escape, sorted(control, key=len)[::-1])))
        self._frame = cache(self._around_the_text)

    def text_tokens(self, text: str) -> list[int]:
        """The text's tokens as a reply. Without a chat template, a space follows the prompt."""
        is_completion = not (self._is_chat or self._learned)
        return self._encode("", f" {text}" if is_completion and text else text, "")

    def encoder_input(self, text: str, source: str, target: str, advice: str = "") -> Tokens:
        before, after = self._frame(source, target, _ADVICE_SLOT if advice else "")
        # A turn that is made of fields has no slot for advice.
        opening, slot, before = before.rpartition(_ADVICE_SLOT)
        is_bare = self._is_chat or (
            self._prompting.turn == "raw" and not self._prompting.start_token
        )
        start = self._tokenizer.bos_token_id
        starts = [start] if not is_bare and self._tokenizer.encode("a")[0] == start else []
        return (*starts, *self._encode(opening, advice if slot else "", before, text, after))

    def decoder_prefix(self, target: str) -> Tokens:
        """The search feeds a start token, which the stepper passes over."""
        return (self.end,)

    def text(self, tokens: Iterable[int]) -> str:
        """Line breaks are kept, since they separate a translation from the chatter around it."""
        return self.spelled([token for token in tokens if token not in self.control]).strip()

    def spelled(self, tokens: list[int]) -> str:
        return self._tokenizer.decode(tokens, clean_up_tokenization_spaces=False)

    def _encode(self, *texts: str) -> list[int]:
        """Texts alternate between ours and the user's, which must never yield a control token."""
        whole = "".join(texts)
        cuts = [
            sum(map(len, texts[:place])) + match.start() + 1
            for place in range(1, len(texts), 2)
            for match in self._control_text.finditer(texts[place])
        ]
        parts = [whole[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
        encode = self._tokenizer.encode
        return [t for part in parts for t in encode(part, add_special_tokens=False, verbose=False)]

    def _around_the_text(self, source: str, target: str, opening: str = "") -> tuple[str, str]:
        template = self._learned or self._prompting.template(source, target)
        prompt: Any = opening + render_prompt(
            template, {"source": [source, _SLOT], "target": target}
        )
        if self._is_chat:
            if self._prompting.turn == "fields" and not self._learned:
                codes = {"source_lang_code": tag_of(source), "target_lang_code": tag_of(target)}
                prompt = [{"type": "text", "text": _SLOT, **codes}]
            prompt = chat_prompt(self._tokenizer, prompt)
        elif self._learned:
            prompt += "\n"  # As in training.
        before, _, after = prompt.partition(_SLOT)
        return before, after

    def _end_tokens(self, config: dict[str, Any]) -> list[int]:
        listed = config.get("eos_token_id")
        ends = [self._tokenizer.eos_token_id, *(listed if isinstance(listed, list) else [listed])]
        if self._is_chat:
            template = str(self._tokenizer.chat_template)
            ends += [self.ids.get(token) for token in _TURN_ENDS if token in template]
        elif self.family.name == PLAIN_PROMPT and not self._learned:
            # A model that was never taught to answer would go on with further lines.
            ends += sorted(i for piece, i in self.ids.items() if piece.startswith(_LINE_BREAKS))
        return [end for end in dict.fromkeys(ends) if end is not None]
