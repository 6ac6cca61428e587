"""`pivotmt doctor`."""

import json

from rich.table import Column, Table

from ..core.errors import RunFailed
from ..core.settings.load import load_settings
from .findings import examine
from .options import AsJson, Options, given, with_settings
from .terminal import stdout

_STYLES = {"ok": None, "absent": "dim", "problem": "red"}


@with_settings("doctor")
def command(*, as_json: AsJson = False, options: Options = None) -> None:
    """Say what is installed, reachable and missing. Fails if a run with these settings would."""
    findings = examine(load_settings(given(options), "doctor"))
    if as_json:
        print(json.dumps([finding._asdict() for finding in findings], indent=2))
    else:
        table = Table("Check", "Status", Column("Detail", overflow="fold"), box=None)
        for finding in findings:
            table.add_row(*finding, style=_STYLES[finding.status])
        stdout.print(table)
    if problems := [finding.check for finding in findings if finding.status == "problem"]:
        raise RunFailed(f"These need attention: {', '.join(problems)}.")
