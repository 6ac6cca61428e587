"""How often racing finds the exhaustive top 4, and at what cost, in a seeded simulation.

Usage: python benchmarks/racing.py [TRIALS]
"""

import sys

import numpy as np

from pivotmt.core.evaluation import Standing
from pivotmt.pipeline.selection.racing import race

SENTENCES = 2009
NOISE = 9.0
TOLERANCE = 0.2
TOP = 4
# BLEU of the direct path and of 27 pivots, from Table 10 of PivotE (Oh, Noh and Jung).
TABLE_10 = {
    "ko-it": [
        14.02, 11.03, 10.79, 11.48, 12.49, 11.96, 14.82, 9.62, 13.55, 10.42, 11.54, 10.54, 12.41,
        10.60, 10.46, 12.27, 11.09, 11.54, 13.80, 12.25, 13.89, 11.93, 10.66, 9.90, 11.25, 11.76,
        12.00, 10.00,
    ],
    "it-ko": [
        18.63, 15.82, 15.44, 16.08, 17.11, 16.54, 19.34, 14.31, 17.27, 14.37, 17.12, 14.96, 17.03,
        14.73, 14.96, 17.10, 15.86, 15.86, 18.01, 16.57, 18.39, 16.54, 14.22, 14.92, 15.92, 16.43,
        16.32, 11.51,
    ],
    "ar-pt": [
        27.15, 18.65, 21.23, 22.62, 22.53, 28.40, 17.27, 24.96, 20.31, 21.79, 18.64, 22.47, 24.70,
        14.29, 16.09, 18.14, 23.22, 20.88, 21.14, 22.77, 26.60, 22.34, 19.13, 18.09, 19.53, 21.87,
        21.39, 15.29,
    ],
    "pt-ar": [
        15.22, 9.76, 11.55, 12.56, 12.54, 15.92, 9.48, 13.77, 10.94, 11.72, 9.65, 11.97, 14.09,
        7.31, 7.67, 9.47, 12.94, 11.50, 11.60, 12.39, 14.91, 12.25, 10.19, 9.48, 10.04, 12.12,
        11.49, 6.82,
    ],
}  # fmt: skip


def trial(means: list[float], seed: int) -> tuple[bool, float]:
    """Whether each place went to a good enough path, and the share of translations made."""
    scores = np.random.default_rng(seed).normal(means, NOISE, (SENTENCES, len(means))).T
    tables = np.stack([scores, np.ones_like(scores)], axis=2)  # [path, sentence, (score, 1)]
    paths = [str(index) for index in range(len(means))]
    ranking = race(
        paths,
        SENTENCES,
        lambda running, sentences: [tables[int(path), sentences] for path in running],
        lambda totals: totals[:, 0] / totals[:, 1],
        TOP,
    )
    exhaustive = scores.mean(axis=1)
    chosen = np.sort([exhaustive[int(standing.path)] for standing in ranking[:TOP]])
    found = bool(np.all(np.sort(exhaustive)[-TOP:] - chosen <= TOLERANCE))
    return found, _hops(ranking) / _hops([Standing(path, 0, SENTENCES) for path in paths])


def _hops(ranking: list[Standing]) -> int:
    return sum(standing.sentences * (1 if standing.path == "0" else 2) for standing in ranking)


def main(trials: int) -> None:
    print("| Column | Found the top 4 | Translations, mean | Found, with a quarter at most |")
    print("| --- | --- | --- | --- |")
    for name, means in TABLE_10.items():
        found, cost = np.array([trial(means, seed) for seed in range(trials)]).T
        both = np.mean(found * (cost <= 0.25))
        print(f"| {name} | {found.mean():.1%} | {cost.mean():.1%} | {both:.1%} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 500)
