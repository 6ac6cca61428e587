"""`pivotmt precision`."""

import json
from pathlib import Path

from ..core.records import Json
from ..evaluation.precision import compare_precisions
from ..flows.start import with_tracking
from ..formats.exports import Cell, Table
from .options import AsJson, Options, Source, Target, given, with_settings
from .tables import show_tables


@with_settings("precision")
def command(
    input: Path,
    /,
    *,
    source: Source,
    target: Target,
    ref: Path | None = None,
    segments: int = 100,
    as_json: AsJson = False,
    options: Options = None,
) -> None:
    """Compare fp32, bf16 and int8 on your own model and text.

    Parameters
    ----------
    input
        A file to translate.
    ref
        Its reference translation, a line per segment.
    segments
        How many of the first segments to use.
    """
    rows = with_tracking(compare_precisions)(input, source, target, ref, segments, **given(options))
    if as_json:
        print(json.dumps(rows, indent=2))
        return
    header = ["Precision", "Seconds a segment", "Same as fp32", "chrF++ against fp32"]
    header += ["BLEU", "chrF++"] if ref else []
    show_tables([Table("Precisions", header, [_cells(row) for row in rows])])


def _cells(row: Json) -> list[Cell]:
    scores = [row[name] for name in ("chrf++_against_fp32", "bleu", "chrf++")]
    return [
        Cell(row["precision"], aside="(auto)" if row["auto"] else ""),
        Cell(f"{row['seconds_per_segment']:.3f}"),
        Cell(f"{row['same_as_fp32']:.0%}"),
        *(Cell(f"{score:.2f}") for score in scores if score is not None),
    ]
