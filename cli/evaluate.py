"""`pivotmt evaluate`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ..evaluation.evaluate import evaluate
from ..flows.start import with_tracking
from .options import AsJson, Details, Options, Summary, given, with_settings
from .tables import Report, show_evaluation

Outputs = Annotated[Path | None, Parameter(help="A folder for each system's output, as text.")]


@with_settings("evaluate")
def command(
    *,
    out: Report = None,
    details: Details = None,
    summary: Summary = None,
    outputs: Outputs = None,
    as_json: AsJson = False,
    options: Options = None,
) -> None:
    """Translate a corpus with several systems, and score them side by side.

    Give --corpus, --directions and --strategies, or a --config. For example:

    pivotmt evaluate --corpus flores200 --directions af:hr,hr:af --strategies direct,pivot:en,maxens
    """
    show_evaluation(
        lambda: with_tracking(evaluate)(
            out=out, details=details, summary=summary, outputs=outputs, **given(options)
        ),
        as_json,
    )
