"""The vocabulary of OPUS-MT's Marian models, which split the source and the target differently."""

import re
from pathlib import Path

from sentencepiece import SentencePieceProcessor

from ..core.families import Family, opus_names
from ..core.languages import CODES
from .checkpoint import read_json
from .stepper import Tokens
from .vocabulary import PlainTokenizer, Vocabulary


class _Side(PlainTokenizer):
    def __init__(self, model: Path, ids: dict[str, int]) -> None:
        splitter = SentencePieceProcessor()
        splitter.Load(str(model))
        pieces = {token: piece for piece, token in ids.items()}
        self.ids, self.special = ids, set()
        self.encode = lambda text: [ids.get(p, ids["<unk>"]) for p in splitter.EncodeAsPieces(text)]
        self.decode = lambda tokens: "".join(pieces.get(t, "") for t in tokens).replace("▁", " ")


class MarianVocabulary(Vocabulary):
    """`text_tokens` splits a text as the target side does."""

    def __init__(self, folder: Path, family: Family) -> None:
        ids = read_json(folder, "vocab.json")
        target = _Side(folder / "target.spm", read_json(folder, "target_vocab.json") or ids)
        super().__init__(folder, family, target)
        self._source = Vocabulary(folder, family, _Side(folder / "source.spm", ids))
        config = read_json(folder, "tokenizer_config.json")
        self._marked = self._source.languages
        self.sources = _languages(config.get("source_lang"))
        self.targets = self._marked or _languages(config.get("target_lang"))
        self.languages = sorted({*self.sources, *self.targets})

    def encoder_input(self, text: str, source: str, target: str, advice: str = "") -> Tokens:
        if self._marked:
            return self._source.encoder_input(text, source, target)
        return (*self._source.text_tokens(text), self._source.end)


def _languages(names: str | None) -> list[str]:
    """Where the folder names a group, such as `mul` or `ROMANCE`, no language is refused."""
    named = set(re.split(r"[+ ]", names or ""))
    return [code for code in CODES if named & set(opus_names(code))] or list(CODES)
