"""Rules that turn several views' next-token distributions into one score per token.

`multiavg` and `maxens` are equations (2) and (3) of Mohammadshahi, Vamvas and Sennrich (2024).
Their published code leaves out the logarithm: that is the `-raw` reading.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from .logits import Logits, top_of_rows

# Stands in for a contrasted probability of zero or less, so that a search can never get stuck.
_ALMOST_ZERO = 1e-37


def _mean(logits: Tensor) -> Tensor:
    return logits.softmax(-1).mean(1)


def _maximum(logits: Tensor) -> Tensor:
    return logits.softmax(-1).amax(1)


def _geometric_mean(logits: Tensor) -> Tensor:
    return logits.log_softmax(-1).mean(1).exp_()


@dataclass(frozen=True)
class Rule:
    pool: Callable[[Tensor], Tensor]
    """Logits [sentences, views, beams, vocabulary] to probabilities without the views' axis."""
    raw: bool = False
    """Add up probabilities instead of their logarithms."""
    contrast: tuple[float, ...] = ()
    """Weights for each sentence's last views, whose weighted probabilities are subtracted."""

    def contrasted(self, weights: tuple[float, ...]) -> "Rule":
        return replace(self, contrast=weights)

    def is_sparse(self, views: int) -> bool:
        """Whether the best tokens overall are always among some view's own best."""
        return not self.contrast and (views == 1 or self.pool is _maximum)

    def forced_score(self, views: int) -> float:
        """What a token adds when every view is certain of it."""
        return self._raw_scale(views) if self.raw else 0.0

    def best(self, logits: Logits, sentences: int, views: int, count: int) -> tuple[Tensor, Tensor]:
        """Scores and tokens, [sentences, beams, candidates], holding each beam's `count` best."""
        if self.is_sparse(views):
            scores, tokens = _best_of_any_view(logits, sentences, views, count)
            if self.raw:
                scores = (scores.exp() * self._raw_scale(views)).where(scores.isfinite(), scores)
            return scores, tokens
        dense, listed = logits.comparable(sentences, views, count)
        pooled_views = views - len(self.contrast)
        pooled = self.pool(dense[:, :pooled_views])  # [sentences, beams, columns]
        for view, weight in enumerate(self.contrast, pooled_views):
            pooled.sub_(dense[:, view].softmax(-1), alpha=weight)
        if listed is None:
            best, tokens = top_of_rows(pooled.flatten(0, 1), count)
        else:
            best, columns = top_of_rows(pooled[:, :, :-1].flatten(0, 1), count)
            tokens = listed.flatten(0, 1).gather(1, columns)
        scores = best * self._raw_scale(views) if self.raw else best.clamp_min(_ALMOST_ZERO).log()
        return scores.unflatten(0, (sentences, -1)), tokens.unflatten(0, (sentences, -1))

    def score(self, by_view: Tensor) -> Tensor:
        """What `best` would give some tokens, from their log-probabilities [tokens, views]."""
        views, shares = by_view.shape[1], by_view.exp()
        pooled_views = views - len(self.contrast)
        # `pool` takes distributions, so each token is set against all others: [tokens, views, 1, 2]
        both = torch.stack([by_view, (1 - shares).clamp_min(0).log()], -1)[:, :, None]
        pooled = self.pool(both[:, :pooled_views])[:, 0, 0]
        pooled -= shares[:, pooled_views:] @ shares.new_tensor(self.contrast)
        return pooled * self._raw_scale(views) if self.raw else pooled.clamp_min(_ALMOST_ZERO).log()

    def _raw_scale(self, views: int) -> float:
        return 1 / (views - len(self.contrast)) if self.pool is _maximum else 1.0


def _best_of_any_view(
    logits: Logits, sentences: int, views: int, count: int
) -> tuple[Tensor, Tensor]:
    # [sentences × views × beams, count] to [sentences, beams, views × count]
    scores, tokens = (
        tensor.view(sentences, views, -1, tensor.shape[1]).transpose(1, 2).flatten(2)
        for tensor in logits.top(count)
    )
    if views == 1:
        return scores, tokens
    # A token that several views propose stays once, with its highest score.
    scores, order = scores.sort(descending=True, stable=True)
    tokens = tokens.gather(2, order)
    tokens, order = tokens.sort(stable=True)
    scores = scores.gather(2, order)
    scores[..., 1:].masked_fill_(tokens[..., 1:] == tokens[..., :-1], -torch.inf)
    return scores, tokens


RULES = {
    "beam": Rule(_mean),  # With one view, every rule that takes logarithms is plain beam search.
    "multiavg": Rule(_mean),
    "maxens": Rule(_maximum),
    "logavg": Rule(_geometric_mean),
    "multiavg-raw": Rule(_mean, raw=True),
    "maxens-raw": Rule(_maximum, raw=True),
}
