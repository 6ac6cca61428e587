"""Text to tokens and back, with the language marks of the model's family."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path

from tokenizers import Tokenizer

from ..core.families import Family
from ..core.languages import CODES
from .checkpoint import read_json
from .stepper import Tokens


class PlainTokenizer:
    """A folder's tokenizer, reduced to what we need and never adding tokens of its own."""

    ids: dict[str, int]
    special: set[str]
    encode: Callable[[str], list[int]]
    decode: Callable[[list[int]], str]

    def __init__(self, folder: Path) -> None:
        # Read directly, the file means the same under every version of transformers.
        if (folder / "tokenizer.json").is_file():
            self._from_tokenizers(Tokenizer.from_file(str(folder / "tokenizer.json")))
        else:
            self._from_transformers(folder)

    def _from_tokenizers(self, tokenizer: Tokenizer) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True
        self.ids = tokenizer.get_vocab()
        added = tokenizer.get_added_tokens_decoder().values()
        self.special = {token.content for token in added if token.special}
        self.encode = lambda text: tokenizer.encode(text, add_special_tokens=False).ids
        self.decode = lambda ids: tokenizer.decode(ids, skip_special_tokens=False)

    def _from_transformers(self, folder: Path) -> None:
        from transformers import AutoTokenizer, M2M100Tokenizer

        # SMaLL100 may name a tokenizer of its own, which is M2M100's but for the language marks.
        is_m2m100 = (folder / "vocab.json").is_file() and any(folder.glob("sentencepiece*.model"))
        tokenizer = (M2M100Tokenizer if is_m2m100 else AutoTokenizer).from_pretrained(folder)
        self.ids = tokenizer.get_vocab() | getattr(tokenizer, "lang_token_to_id", {})
        self.special = set(tokenizer.all_special_tokens)
        self.encode = lambda text: tokenizer.encode(
            text, add_special_tokens=False, split_special_tokens=True, verbose=False
        )
        self.decode = lambda ids: tokenizer.decode(ids, clean_up_tokenization_spaces=False)


class Vocabulary:
    sources: list[str] | None = None
    targets: list[str] | None = None
    """`sources` and `targets` are set only for a model that translates one way."""

    def __init__(
        self, folder: Path, family: Family, tokenizer: PlainTokenizer | None = None
    ) -> None:
        self.family = family
        self._tokenizer = tokenizer = tokenizer or PlainTokenizer(folder)
        config = read_json(folder, "config.json")
        self.ids = tokenizer.ids
        # M2M100's table of positions grows as needed, and T5 has none.
        has_limit = config.get("model_type") in ("marian", "mbart")
        self.positions: int = config["max_position_embeddings"] if has_limit else 2**20
        self.end: int = tokenizer.ids["</s>"]
        self.unknown: int = tokenizer.ids["<unk>"]
        start = config.get("decoder_start_token_id")
        usual = self.end if family.forces_target else config.get("pad_token_id", 0)
        self._start: int = usual if start is None else start

        marks = {code: self._mark(code) for code in CODES}
        self._marks = {code: mark for code, mark in marks.items() if mark}
        self.languages = list(family.prompted_languages or self._marks)
        control = tokenizer.special | {"<s>", "</s>", "<pad>", "<unk>"}
        control |= {spelling for code in CODES for spelling in family.spellings(code)}
        if family.control_pattern:
            control |= set(filter(family.control_pattern.fullmatch, tokenizer.ids))
        control &= tokenizer.ids.keys()
        self.control = {tokenizer.ids[token] for token in control}
        self._control_text = re.compile("|".join(map(re.escape, sorted(control, key=len)[::-1])))

    def text_tokens(self, text: str) -> list[int]:
        """Text that looks like a control token is spelled out, never taken for one."""
        tokens = self._tokenizer.encode(text)
        if self.control.isdisjoint(tokens) or not self._control_text.search(text):
            return tokens
        # The tokenizer's own pieces match the literal, so part it after its first character.
        cuts = [0, *(match.start() + 1 for match in self._control_text.finditer(text))]
        parts = [text[start:end] for start, end in zip(cuts, [*cuts[1:], None], strict=True)]
        return [token for part in parts for token in self._tokenizer.encode(part)]

    def encoder_input(self, text: str, source: str, target: str, advice: str = "") -> Tokens:
        """`advice` names a glossary's terms. Only a model that reads a prompt uses it."""
        marker = self.family.encoder_marker
        mark = self._marks[source if marker == "source" else target] if marker else ()
        return (*mark, *self.text_tokens(self.family.prompt(text, source, target)), self.end)

    def decoder_prefix(self, target: str) -> Tokens:
        """The start token, and the target's token where the family forces it."""
        return (self._start, *self._marks[target]) if self.family.forces_target else (self._start,)

    def text(self, tokens: Iterable[int]) -> str:
        """One line of text, without control tokens."""
        kept = [token for token in tokens if token not in self.control]
        return re.sub(r"[ \r\n]+", " ", self.spelled(kept)).strip()

    def spelled(self, tokens: list[int]) -> str:
        return self._tokenizer.decode(tokens)

    def piece(self, token: int) -> str:
        """What the token adds to a text, its leading space included."""
        before, length = self._some_start
        return self.spelled([*before, token])[length:]

    @cached_property
    def _some_start(self) -> tuple[list[int], int]:
        """A decoder drops the space that a text starts with, so a piece is spelled after this."""
        tokens = self.text_tokens("a")
        return tokens, len(self.spelled(tokens))

    def _mark(self, code: str) -> Tokens:
        for spelling in self.family.spellings(code):
            if spelling in self._tokenizer.ids:
                token = self._tokenizer.ids[spelling]
                # MADLAD's mark is ordinary text to its tokenizer, which puts a word start first.
                spelled = self._tokenizer.encode(spelling) if self.family.name == "madlad" else []
                return tuple(spelled) if token in spelled else (token,)
        return ()
