"""Results on stdout: drawn for a terminal, as Markdown for a pipe, or as JSON."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import rich.box
import rich.table
from cyclopts import Parameter
from rich.text import Text

from ..evaluation.report.tables import comparison_tables, model_mean_tables, score_tables
from ..evaluation.scoreboard import Evaluation, EvaluationFailed
from ..formats.exports import Table, to_markdown
from .terminal import show_summary, stderr, stdout

Report = Annotated[Path | None, Parameter(help="Write the report too: .html, .md, .csv or .tex.")]


def show_evaluation(run: Callable[[], Evaluation], as_json: bool) -> None:
    """Run it, and print what it scored even if it then failed."""
    try:
        evaluation = run()
    except EvaluationFailed as error:
        if error.evaluation:
            _show(error.evaluation, as_json)
        raise
    _show(evaluation, as_json)


def _show(evaluation: Evaluation, as_json: bool) -> None:
    scores = evaluation.scores
    if as_json:
        print(json.dumps([score.to_json() for score in scores], indent=2))
    elif scores:
        means = model_mean_tables(scores, evaluation.systems)
        show_tables(
            score_tables(scores) + means + comparison_tables(evaluation.comparisons, scores)
        )
        for label, signature in dict.fromkeys((score.label, score.signature) for score in scores):
            stdout.print(f"- {label}: {signature}", style="dim", soft_wrap=True)
    show_summary(evaluation.summary)
    if scores:
        stderr.print(f"Run {evaluation.summary['run']}: `pivotmt report` shows more.", style="dim")


def show_tables(tables: Sequence[Table]) -> None:
    if not stdout.is_terminal:
        print(to_markdown(tables))
        return
    for table in tables:
        drawn = rich.table.Table(box=rich.box.SIMPLE_HEAD, pad_edge=False)
        for index, name in enumerate(table.header):
            justify = "left" if index < table.text_columns else "right"
            drawn.add_column(Text(name), justify=justify, overflow="fold")
        for row in table.rows:
            drawn.add_row(
                *(
                    Text.assemble(
                        (c.text, "bold" if c.bold else ""), (f" {c.aside}".rstrip(), "dim")
                    )
                    for c in row
                )
            )
        stdout.print(table.title, style="bold")
        stdout.print(drawn)
        if table.note:
            stdout.print(table.note + "\n", style="dim")
