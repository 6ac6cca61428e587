"""EVA's mapping of one model's tokens onto another's, by their aligned embeddings."""

from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..core.errors import InputError
from .checkpoint import Checkpoint
from .vocabulary import Vocabulary

MATCHES = 10
LEAST_SIMILARITY = 0.1
# A token with more matches than this, all about equally good, means nothing in particular.
VAGUE_MATCHES, VAGUE_DEVIATION = 5, 0.01

_MOST_SIMILARITIES = 2**26
_EMBEDDINGS = (
    "lm_head.weight", "model.shared.weight", "shared.weight", "model.embed_tokens.weight",
    "model.decoder.embed_tokens.weight", "model.encoder.embed_tokens.weight", "wte.weight",
    "transformer.wte.weight", "model.language_model.embed_tokens.weight", "embed_out.weight",
    "language_model.model.embed_tokens.weight",
)  # fmt: skip


class Mapping(NamedTuple):
    """Where each of a model's tokens goes in the main model: [its vocabulary, MATCHES] each."""

    tokens: Tensor
    weights: Tensor
    """A row adds up to 1, or to 0 for a token without a match."""


def read_embeddings(folder: Path) -> Tensor:
    checkpoint = Checkpoint(folder)
    return checkpoint[checkpoint.first_of(*_EMBEDDINGS)].float()


def map_tokens(own: Vocabulary, own_table: Tensor, main: Vocabulary, main_table: Tensor) -> Mapping:
    """A token that both models have goes to itself, and so does the end of the text."""
    own_pieces, main_pieces = _pieces(own, len(own_table)), _pieces(main, len(main_table))
    by_piece = {piece: token for token, piece in reversed(main_pieces.items())}
    same = {token: by_piece[piece] for token, piece in own_pieces.items() if piece in by_piece}
    if len(same) < 2:
        raise InputError("`eva` needs models whose vocabularies share tokens. Choose others.")
    own_points, main_points = align(own_table, main_table, list(same), list(same.values()))
    own_ids, main_ids = torch.tensor(list(own_pieces)), torch.tensor(list(main_pieces))
    scores, places = (t.cpu() for t in best_by_csls(own_points[own_ids], main_points[main_ids]))

    is_match = scores >= LEAST_SIMILARITY
    scores, counts = scores * is_match, is_match.sum(1, keepdim=True)
    means = scores.sum(1, keepdim=True) / counts
    deviations = (((scores - means) * is_match).square().sum(1, keepdim=True) / counts).sqrt()
    scores *= ~((counts > VAGUE_MATCHES) & (deviations <= VAGUE_DEVIATION))

    tokens = torch.zeros(len(own_table), scores.shape[1], dtype=torch.long)
    weights = torch.zeros(tokens.shape)
    tokens[own_ids], weights[own_ids] = main_ids[places], normalize(scores, p=1)
    same[own.end] = main.end
    rows = torch.tensor(list(same))
    weights[rows] = 0.0
    tokens[rows, 0], weights[rows, 0] = torch.tensor(list(same.values())), 1.0
    return Mapping(tokens, weights)


def _pieces(vocabulary: Vocabulary, size: int) -> dict[int, str]:
    """The tokens that stand for whole characters of text."""
    tokens = sorted(t for t in set(vocabulary.ids.values()) - vocabulary.control if t < size)
    pieces = {token: vocabulary.piece(token) for token in tokens}
    return {token: piece for token, piece in pieces.items() if piece and "�" not in piece}


def align(
    own: Tensor, main: Tensor, own_seeds: list[int], main_seeds: list[int]
) -> tuple[Tensor, Tensor]:
    """Supervised VecMap (Artetxe, Labaka and Agirre, 2018): both tables in one space.

    Whiten each by its seeds, rotate them onto each other, weigh each axis by the root of its
    correlation, and undo the whitening. The narrower table is padded with zeros.
    """
    width = max(own.shape[1], main.shape[1])
    own, main = (_normalised(table, width) for table in (own, main))
    seeds = own[own_seeds].double(), main[main_seeds].double()
    (own_white, own_back), (main_white, main_back) = map(_whitening, seeds)
    u, correlations, vt = torch.linalg.svd((seeds[0] @ own_white).T @ (seeds[1] @ main_white))

    def mapped(table: Tensor, white: Tensor, back: Tensor, rotation: Tensor) -> Tensor:
        matrix = (white @ rotation * correlations.sqrt()) @ (rotation.T @ back @ rotation)
        return normalize(table @ matrix.float())

    return mapped(own, own_white, own_back, u), mapped(main, main_white, main_back, vt.T)


def _normalised(table: Tensor, width: int) -> Tensor:
    unit = normalize(table)
    return torch.nn.functional.pad(normalize(unit - unit.mean(0)), (0, width - table.shape[1]))


def _whitening(seeds: Tensor) -> tuple[Tensor, Tensor]:
    """The matrix and its inverse. Axes along which the seeds do not vary are dropped."""
    _, spreads, axes = torch.linalg.svd(seeds, full_matrices=False)
    is_real = spreads > 1e-5 * spreads[0]
    spreads, axes = spreads[is_real], axes[is_real]
    return (axes.T / spreads) @ axes, (axes.T * spreads) @ axes


def best_by_csls(own: Tensor, main: Tensor) -> tuple[Tensor, Tensor]:
    """Each own point's best scores and places, [own, MATCHES].

    CSLS is twice the cosine, less each side's mean cosine with its nearest points on the other.
    """
    count = min(MATCHES, len(own), len(main))
    rows = max(_MOST_SIMILARITIES // max(len(own), len(main)), 1)
    crowding = torch.cat([(part @ own.T).topk(count).values.mean(1) for part in main.split(rows)])
    scores, places = [], []
    for part in own.split(rows):
        cosines = part @ main.T
        best = (2 * cosines - crowding).topk(count)
        scores.append(best.values - cosines.topk(count).values.mean(1, keepdim=True))
        places.append(best.indices)
    return torch.cat(scores), torch.cat(places)
