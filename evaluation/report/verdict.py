"""What an evaluation found, in a sentence or two."""

from collections.abc import Sequence
from statistics import fmean

from ...core.evaluation import Comparison, Score, SystemRecord
from .labels import direction_label
from .shared_directions import comparable_directions, scope
from .tables import grouped

_MOST_CLAIMS = 3


def winner(scores: Sequence[Score], systems: Sequence[SystemRecord]) -> str:
    """By the lead metric, on directions where the same systems ran."""
    lead = [score for score in scores if score.metric == systems[0].lead_metric]
    groups = comparable_directions(lead)
    claims = [
        _claim([score for score in lead if score.direction in group], scope(group, lead))
        for group in groups[:_MOST_CLAIMS]
    ]
    if len(groups) > 1:
        return " ".join(["No direction has every system.", *claims])
    if scope(groups[0], lead):
        claims.append("The other directions lack a system, so they do not count here.")
    return " ".join(claims)


def _claim(lead: Sequence[Score], where: str) -> str:
    by_system = grouped(lead, lambda score: score.system)
    means = {name: fmean(score.score for score in own) for name, own in by_system.items()}
    directions = len({score.direction for score in lead})
    best = (min if lead[0].lower_is_better else max)(means, key=means.__getitem__)
    figure = f"{lead[0].label} {means[best]:.2f}"
    if directions > 1:
        figure += " on average" if where else f" on average over {directions} directions"
    if len(means) == 1:
        return f"{best} scores {figure}{where}."
    if len(set(means.values())) == 1:
        return f"All systems score {figure}{where}."
    runner_up = min(means.keys() - {best}, key=lambda n: (abs(means[n] - means[best]), n))
    baseline = next(iter(means))
    rival = runner_up if baseline == best else baseline
    claim = f"{best} scores best{where}: {figure}, against {means[rival]:.2f} for {rival}."
    return f"{claim} {_certainty(lead, best, directions)}"


def _certainty(lead: Sequence[Score], best: str, directions: int) -> str:
    unbeaten = grouped((score for score in lead if score.best), lambda score: score.direction)
    if directions > 1:
        wins = sum([score.system for score in own] == [best] for own in unbeaten.values())
        if not wins:
            return "In none of them is it significantly better than all others."
        return f"In {wins} of them it is significantly better than all others."
    own = next(score.direction for score in lead if score.system == best)
    if rivals := [score.system for score in unbeaten[own] if score.system != best]:
        return f"Its lead over {', '.join(rivals)} is not significant."
    return "It is significantly better than all others."


def since_previous_run(comparisons: Sequence[Comparison]) -> str:
    """Empty if there is no previous run."""
    dropped = [one for one in comparisons if one.drops]
    if dropped:
        where = [f"{one.system} on {direction_label(one.direction)}" for one in dropped]
        more = f" and {len(where) - 3} more" if len(where) > 3 else ""
        return f"Significantly worse than in the previous run: {', '.join(where[:3])}{more}."
    return "No score fell significantly since the previous run." if comparisons else ""
