"""Fusion-in-Decoder (Izacard and Grave, 2021), with PivotE's inputs.

Each candidate is encoded with the source, apart from the others. The decoder attends to them all.
"""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ...core.languages import language_name
from ...core.records import Json
from ...engine.stepper import Tokens
from .seq2seq import Segments, Seq2Seq, load_trained_backbone

_INSTRUCTION = (
    "Translate source into {language} referring {language} candidate. "
    "source: {source} candidate: {candidate}"
)


class Fid(Seq2Seq):
    def segments(self, item: Json) -> Segments:
        return tuple(self._with_source(item, candidate) for candidate in item["candidates"])

    def encode(self, inputs: Sequence[Segments]) -> tuple[Tensor, Tensor]:
        states, real = self.encode_each([segment for segments in inputs for segment in segments])
        lengths = [sum(map(len, segments)) for segments in inputs]
        # [segments, tokens, width] to [sentences, all their segments' real tokens, width]
        joined = pad_sequence(list(states[real].split(lengths)), batch_first=True)
        real = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
        return joined, real.to(self.device)

    def _with_source(self, item: Json, candidate: str) -> Tokens:
        vocabulary, target = self.vocabulary, item["target"]
        language, source = item["source"]
        if vocabulary.family.encoder_marker:
            # A translation model gets only language tokens: it would translate an instruction.
            first = vocabulary.encoder_input(source, language, target)
            return first + vocabulary.encoder_input(candidate, target, target)
        text = _INSTRUCTION.format(
            language=language_name(target), source=source, candidate=candidate
        )
        return (*vocabulary.text_tokens(text), vocabulary.end)


def load_fid(folder: Path, device: torch.device) -> Fid:
    return Fid(load_trained_backbone(folder, device))
