"""Tables of results as Markdown and LaTeX, and records as CSV. Users' names stay text in each."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..core.records import Json

_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}", "]": "{]}", "*": "$^*$", "±": r"$\pm$",
    "→": r"$\rightarrow$", "↓": r"$\downarrow$", "–": "--", "\n": " ",
}  # fmt: skip
# An underscore inside a word, as in deu_Latn, means nothing to Markdown.
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])")
_LINK = re.compile(r"://|www\.|\w@\w", re.IGNORECASE)


@dataclass(frozen=True)
class Cell:
    text: str
    bold: bool = False
    aside: str = ""
    """A remark shown after the text, in a fainter style."""


@dataclass(frozen=True)
class Table:
    """The first `text_columns` are aligned left, and the others, being numbers, right."""

    title: str
    header: list[str]
    rows: list[list[Cell]]
    note: str = ""
    text_columns: int = 1
    groups: Sequence[str] = ()
    """Headings above the header, which share the columns of numbers equally."""

    @property
    def group_width(self) -> int:
        return (len(self.header) - self.text_columns) // len(self.groups)


def to_markdown(tables: Sequence[Table]) -> str:
    return "\n".join(map(_markdown_table, tables))


def to_latex(tables: Sequence[Table]) -> str:
    return "\n".join(["% Needs \\usepackage{booktabs}.", *map(_latex_table, tables)])


def to_csv(records: Sequence[Json]) -> str:
    """A row for each record, with every digit."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(records[0])
    writer.writerows([_inert(value) for value in record.values()] for record in records)
    return text.getvalue()


def _inert(value: object) -> object:
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def _markdown_table(table: Table) -> str:
    rule = ["---" if i < table.text_columns else "---:" for i in range(len(table.header))]
    rows = [[_draw(cell, as_markdown_text, "**{}**") for cell in row] for row in table.rows]
    above = [""] * len(table.header)  # Markdown has one row of headings.
    if table.groups:
        above[table.text_columns :] = [g for g in table.groups for _ in range(table.group_width)]
    header = [as_markdown_text(f"{g} {name}") for g, name in zip(above, table.header, strict=True)]
    lines = [f"| {' | '.join(row)} |" for row in [header, rule, *rows]]
    note = ["", as_markdown_text(table.note)] if table.note else []
    return "\n".join([f"### {as_markdown_text(table.title)}", "", *lines, *note, ""])


def _latex_table(table: Table) -> str:
    columns = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
    rows = [[_draw(cell, _latex, "\\textbf{{{}}}") for cell in row] for row in table.rows]
    header, *body = (" & ".join(row) + r" \\" for row in [map(_latex, table.header), *rows])
    if table.groups:
        spans = [rf"\multicolumn{{{table.group_width}}}{{c}}{{{_latex(g)}}}" for g in table.groups]
        header = " & ".join([""] * table.text_columns + spans) + " \\\\\n" + header
    caption = _latex(f"{table.title}. {table.note}".strip())
    return "\n".join(
        [
            *(r"\begin{table}", r"\centering", rf"\begin{{tabular}}{{{columns}}}"),
            *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
            *(r"\end{tabular}", rf"\caption{{{caption}}}", r"\end{table}", ""),
        ]
    )


def _draw(cell: Cell, escape: Callable[[str], str], bold: str) -> str:
    text = bold.format(escape(cell.text)) if cell.bold and cell.text else escape(cell.text)
    return f"{text} {escape(cell.aside)}".strip()


def as_markdown_text(text: str) -> str:
    """On one line. An address goes between backticks, as no backslash stops it becoming a link."""
    pieces = re.split(r"([ `|\\])", " ".join(text.split()))
    return "".join(
        f"`{piece}`" if _LINK.search(piece) else _MARKDOWN_SYNTAX.sub(r"\\\g<0>", piece)
        for piece in pieces
    )


def _latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in text)
