"""How `auto` ranks candidates when its model cannot score them.

score = log of the candidate's mean chrF, from 0 to 1, against the first text of each path
"""

import math
from statistics import fmean

from fastchrf import pairwise_chrf

from ...core.records import Candidate
from ...core.settings import Settings
from ..stages.handicap import least_flagged
from ..stages.rank import in_order

_LEAST_CHRF = 1.0


def by_consensus(settings: Settings, pool: list[Candidate]) -> list[Candidate]:
    """Best first. Fewer flags always win, only those vote, and ties keep the path order."""
    if not pool:
        return []
    eligible = least_flagged(settings, pool)
    voters = [candidate for candidate in eligible if not candidate.is_runner_up] or eligible[:1]
    # Either way round, so that two candidates tie and the longer has no advantage.
    texts, votes = [[each.text for each in pool]], [[each.text for each in voters]]
    [there], [back] = pairwise_chrf(texts, votes), pairwise_chrf(votes, texts)
    scores = []
    for place in range(len(pool)):
        likeness = fmean([*there[place], *(row[place] for row in back)])
        scores.append(round(math.log(max(likeness, _LEAST_CHRF) / 100), 6))
    ranked = in_order(settings, pool, scores)
    return [each for each in ranked if each is ranked[0] or not each.is_runner_up]
