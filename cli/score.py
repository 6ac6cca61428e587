"""`pivotmt score`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ..evaluation.score import score
from ..flows.start import with_tracking
from .options import AsJson, Options, Summary, Target, given, with_settings
from .tables import Report, show_evaluation


@with_settings("score")
def command(
    outputs: list[Path],
    /,
    *,
    reference: Annotated[list[Path] | None, Parameter(name="--ref")] = None,
    target: Target,
    source_file: Annotated[Path | None, Parameter(name="--source")] = None,
    source: Annotated[str | None, Parameter(name="--from")] = None,
    out: Report = None,
    summary: Summary = None,
    as_json: AsJson = False,
    options: Options = None,
) -> None:
    """Score translations against references, or by a metric that needs none.

    Parameters
    ----------
    outputs
        A file of translations for each system. The first is the baseline of the p-values.
    reference
        The reference translations, a segment a line. Repeat it for several.
    source_file
        The source text, which comet, metricx, unfaithful and tng need.
    source
        The source language, for unfaithful, and for tng in a script without spaces.
    """
    show_evaluation(
        lambda: with_tracking(score)(
            outputs,
            reference=reference,
            target=target,
            source=source,
            source_file=source_file,
            out=out,
            summary=summary,
            **given(options),
        ),
        as_json,
    )
