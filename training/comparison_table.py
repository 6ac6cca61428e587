"""A distilled model's comparison, as a table."""

from ..core.training import StudentComparison
from ..formats.exports import Cell, Table


def comparison_table(comparison: StudentComparison) -> Table:
    def score(value: float | None) -> str:
        return "–" if value is None else f"{value:.2f}"

    rows = [
        [name, score(t.bleu), score(t.chrf_plus_plus), f"{t.flagged:,}", f"{t.seconds:.1f}"]
        for name, t in comparison.systems.items()
    ]
    against = "references" if comparison.against == "references" else "the teacher"
    return Table(
        f"{comparison.sentences:,} sentences, against {against}",
        ["System", "BLEU", "chrF++", "Flagged", "Seconds"],
        [list(map(Cell, row)) for row in rows],
        comparison.reason,
    )
