"""Results as plain tables, which the terminal, the page and every export then draw."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import TypeVar

from ...core.evaluation import Comparison, Movement, Score, Selection, SystemRecord
from ...formats.exports import Cell, Table
from .labels import direction_label, path_label
from .shared_directions import EMPTY_CELL, scope, shared_directions

Item = TypeVar("Item")

_LEGEND = (
    "± is half the 95% interval. Bold: no other system is significantly better. "
    "*: differs from the first system (paired bootstrap, p < 0.05)."
)
_DIRECTIONS_ABREAST = 4
_PUBLISHED = "In brackets: the published figure."


def grouped(items: Iterable[Item], key: Callable[[Item], str]) -> dict[str, list[Item]]:
    """In order of first appearance."""
    groups: dict[str, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def score_tables(scores: Sequence[Score]) -> list[Table]:
    """One table of systems and metrics; for several directions, a table for each metric."""
    if not scores:
        return []
    if len({score.direction for score in scores}) == 1:
        cells = {(score.system, _heading(score)): _cell(score) for score in scores}
        tables = [_grid(direction_label(scores[0].direction), "System", cells)]
    else:
        tables = [_across_directions(own) for own in grouped(scores, lambda s: s.metric).values()]
    published = any(score.published is not None for score in scores)
    legend = " ".join(filter(None, [_LEGEND, _PUBLISHED * published, _about_gaps(scores)]))
    return [*tables[:-1], replace(tables[-1], note=legend)]


def _about_gaps(scores: Sequence[Score]) -> str:
    """Empty if every system ran every direction."""
    shared = shared_directions(scores)
    if not shared:
        return f"{EMPTY_CELL} No direction has every system, so there is no average."
    where = scope(shared, scores)
    return where and f"{EMPTY_CELL} The average is taken only{where}, where every system ran."


def direction_metric_tables(scores: Sequence[Score]) -> list[Table]:
    """PivotE's Tables 2 and 4: a row for each system, and each direction's metrics side by side."""
    directions = list(grouped(scores, lambda score: score.direction))
    metrics = list(grouped(scores, _heading))
    if len(directions) < 2 or len(metrics) < 2:
        return []
    cells = {(s.system, s.direction, _heading(s)): Cell(f"{s.score:.2f}", s.best) for s in scores}
    tables = []
    for first in range(0, len(directions), _DIRECTIONS_ABREAST):
        some = directions[first : first + _DIRECTIONS_ABREAST]
        rows = [
            [Cell(system), *(cells.get((system, d, m), Cell("–")) for d in some for m in metrics)]
            for system in grouped(scores, lambda score: score.system)
        ]
        header, groups = ["System", *metrics * len(some)], list(map(direction_label, some))
        tables.append(Table("Directions × metrics", header, rows, groups=groups))
    return tables


def overlap_tables(systems: Sequence[SystemRecord]) -> list[Table]:
    """For each k: how often two rankers' top k are the same, or share all but one, and so on."""
    rows: dict[int, list[list[Cell]]] = {}
    for one in systems:
        for other, counts in one.top_overlaps.items():
            k, total = len(counts) - 1, sum(counts)
            shares = [f"{sum(counts[least:]) / total:.1%}" for least in range(k, 0, -1)]
            texts = [f"{one.system} and {other}", direction_label(one.direction), f"{total:,}"]
            rows.setdefault(k, []).append(list(map(Cell, texts + shares)))
    return [
        Table(
            f"Overlap of the rankers' top {k}",
            ["Systems", "Direction", "Sentences", "The same"]
            + [f"At least {least} shared" for least in range(k - 1, 0, -1)],
            own,
            text_columns=2,
        )
        for k, own in rows.items()
    ]


def model_mean_tables(scores: Sequence[Score], systems: Sequence[SystemRecord]) -> list[Table]:
    """Each strategy's mean over the models, if every model ran every strategy exactly once."""
    strategy_of = {record.system: record.settings.get("strategy") for record in systems}
    models, strategies = {score.model for score in scores}, set(strategy_of.values())
    pairs = {(score.model, strategy_of[score.system]) for score in scores}
    crossed = len(strategy_of) == len(pairs) == len(models) * len(strategies)
    if not crossed or len(models) < 2 or len(strategies) < 2:
        return []
    tables = []
    for own in grouped(scores, lambda score: score.metric).values():
        cells = {}
        for strategy, group in grouped(own, lambda score: str(strategy_of[score.system])).items():
            for direction, runs in grouped(group, lambda score: score.direction).items():
                if len(runs) == len(models):
                    cells[direction_label(direction), strategy] = _mean_cell(runs)
            if shared := shared_directions(own):
                cells["Average", strategy] = _mean_cell([s for s in group if s.direction in shared])
        title = f"{_heading(own[0])}, mean of the {len(models)} models"
        tables.append(_grid(title, "Direction", cells))
    return tables


def selection_table(selection: Selection) -> Table:
    rows = [
        [
            Cell(standing.path, standing.path in selection.paths, path_label(standing.path, "")),
            Cell(f"{standing.score:.2f}"),
            Cell(f"{standing.sentences:,}"),
        ]
        for standing in selection.ranking
    ]
    made, whole = selection.translations, selection.exhaustive_translations
    cost = f"Every path ran every sentence: {made:,} translations."
    if not selection.exhaustive:
        cost = (
            f"Racing took {made:,} of the exhaustive {whole:,} translations, saving "
            f"{1 - made / whole:.0%}. Scores on different numbers of sentences are not comparable."
        )
    title = f"Paths for {direction_label(selection.direction)} on {selection.corpus}"
    note = f"Selected: {', '.join(selection.paths)}. {cost}"
    return Table(title, ["Path", selection.metric, "Sentences"], rows, note)


def comparison_tables(comparisons: Sequence[Comparison], scores: Sequence[Score]) -> list[Table]:
    """What changed since the previous run, and which scores moved. Empty if nothing did."""
    labels = {score.metric: score.label for score in scores}
    changes = [(change, one) for one in comparisons for change in one.changes]
    changed = [
        [Cell(change), Cell(_who([one for _, one in own], comparisons))]
        for change, own in grouped(changes, lambda pair: pair[0]).items()
    ]
    moved = [
        [
            Cell(one.system),
            Cell(direction_label(one.direction)),
            Cell(labels[move.metric]),
            Cell(_verdict(move), move.significant),
            Cell(f"{move.before:.2f}"),
            Cell(f"{move.after:.2f}", move.significant, f"{move.after - move.before:+.2f}"),
            Cell("<0.001" if move.p_value < 0.001 else f"{move.p_value:.3f}"),
        ]
        for one in comparisons
        for move in one.movements
        if move.before != move.after
    ]
    header = ["System", "Direction", "Metric", "Verdict", "Before", "Now", "p"]
    note = "On the segments that both runs have. The p-values are Holm-corrected."
    tables = [
        Table("What changed since the previous run", ["Change", "Where"], changed, text_columns=2),
        Table("Scores that moved", header, moved, note, text_columns=4),
        _worse_table(comparisons),
    ]
    return [table for table in tables if table.rows]


def _verdict(move: Movement) -> str:
    return ("worse" if move.worse else "better") if move.significant else "not significant"


def _worse_table(comparisons: Sequence[Comparison]) -> Table:
    rows = [
        [
            Cell(one.system),
            Cell(direction_label(one.direction)),
            Cell(", ".join(str(segment.position + 1) for segment in one.worse[:5])),
            Cell(f"{one.worse_count:,}"),
        ]
        for one in comparisons
        if one.worse
    ]
    header = ["System", "Direction", "Lines that fell most", "Segments"]
    return Table("Segments that got worse", header, rows, text_columns=3)


def _who(some: Sequence[Comparison], everyone: Sequence[Comparison]) -> str:
    if len(some) == len(everyone):
        return "everywhere"
    directions = grouped(everyone, lambda one: one.system)
    return "; ".join(
        system
        if len(own) == len(directions[system])
        else f"{system} on {', '.join(direction_label(one.direction) for one in own)}"
        for system, own in grouped(some, lambda one: one.system).items()
    )


def _across_directions(scores: Sequence[Score]) -> Table:
    """The longer of the two lists, systems or directions, runs down the table."""
    cells = {(direction_label(score.direction), score.system): _cell(score) for score in scores}
    count = len({score.direction for score in scores})
    systems = grouped(scores, lambda score: score.system)
    if shared := shared_directions(scores):
        for name, own in systems.items():
            cells["Average", name] = _mean_cell([one for one in own if one.direction in shared])
    if count > len(systems):
        return _grid(_heading(scores[0]), "Direction", cells)
    flipped = {(column, row): cell for (row, column), cell in cells.items()}
    return _grid(_heading(scores[0]), "System", flipped)


def _grid(title: str, corner: str, cells: dict[tuple[str, str], Cell]) -> Table:
    names = sorted(dict.fromkeys(row for row, _ in cells), key=lambda name: name == "Average")
    columns = list(dict.fromkeys(column for _, column in cells))
    rows = [
        [Cell(name), *(cells.get((name, column), Cell("–")) for column in columns)]
        for name in names
    ]
    return Table(title, [corner, *columns], rows)


def _heading(score: Score) -> str:
    return f"{score.label} ↓" if score.lower_is_better else score.label


def _cell(score: Score) -> Cell:
    aside = f"±{(score.ci_high - score.ci_low) / 2:.1f}"
    aside += "*" if score.p_value is not None and score.p_value < 0.05 else ""
    aside += "" if score.published is None else f" [{score.published}]"
    return Cell(f"{score.score:.2f}", score.best, aside)


def _mean_cell(scores: Sequence[Score]) -> Cell:
    published = [score.published for score in scores if score.published is not None]
    aside = f"[{fmean(published):.1f}]" if len(published) == len(scores) else ""
    return Cell(f"{fmean(score.score for score in scores):.2f}", aside=aside)
