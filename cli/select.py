"""`pivotmt select`."""

import json

from ..evaluation.report.tables import selection_table
from ..evaluation.select import select
from ..flows.start import with_tracking
from .options import AsJson, Options, Source, Summary, Target, given, with_settings
from .tables import Report, show_tables
from .terminal import show_summary


@with_settings("select")
def command(
    *,
    source: Source,
    target: Target,
    out: Report = None,
    summary: Summary = None,
    as_json: AsJson = False,
    options: Options = None,
) -> None:
    """Rank the direct path and the pivot languages for a direction.

    The ranking is stored for --pivots selected. See --corpus, --pool, --select-metric,
    --select-top and --exhaustive.
    """
    result = with_tracking(select)(
        source=source, target=target, out=out, summary=summary, **given(options)
    )
    if as_json:
        print(json.dumps(result.selection and result.selection.to_json(), indent=2))
    elif result.selection:
        show_tables([selection_table(result.selection)])
    show_summary(result.summary)
