"""`pivotmt languages`."""

import json
from contextlib import suppress

from rich.table import Table

from ..core.errors import InputError
from ..core.languages import CODES, language_name, resolve_language, short_code
from ..core.settings.load import load_settings
from ..guards.language_id import can_identify
from ..guards.number_words import has_number_words
from ..pipeline.workspace import Workspace
from .options import AsJson, Db
from .terminal import stdout


def command(
    *,
    model: str | None = None,
    family: str | None = None,
    db: Db = None,
    as_json: AsJson = False,
) -> None:
    """List the language codes, and what the guards can check in each language.

    Parameters
    ----------
    model
        List only the languages of this Hugging Face id or folder. A hub model is downloaded.
    family
        The model's family, if it cannot be detected.
    """
    codes = CODES
    if model is not None or family is not None:
        run = Workspace("languages", load_settings({"model": model, "family": family, "db": db}))
        codes = sorted(run.models.facts(run.settings.model, run.settings.family).languages)
    rows = [
        {
            "code": code,
            "short": _short_spelling(code),
            "name": language_name(code),
            "identified": can_identify(code),
            "number_words": has_number_words(code),
        }
        for code in codes
    ]
    if as_json:
        print(json.dumps(rows, indent=2))
        return
    table = Table("Code", "Short", "Name", "Identified", "Number words", box=None)
    for row in rows:
        table.add_row(*("yes" if value is True else value or "" for value in row.values()))
    stdout.print(table)


def _short_spelling(code: str) -> str | None:
    """None where the short code means another script or variety, or is ambiguous."""
    with suppress(InputError):
        if resolve_language(short_code(code)) == code:
            return short_code(code)
    return None
