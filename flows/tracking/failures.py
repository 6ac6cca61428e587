"""What Prefect is told of a run that failed."""

import logging

from prefect.logging import get_run_logger
from prefect.states import Failed, State

from ...core.errors import InputError, PivotmtError
from ...core.records import Json
from ...core.settings.load import load_settings
from ...storage.written_files import printable
from ..forms import in_words_of_form
from .home import may_quote_text
from .run_summary import WITHHELD

logger = logging.getLogger("pivotmt")


def failed_state(error: BaseException, form: Json, is_raised_later: bool) -> State:
    """An error that is withheld from the server is printed here, unless a caller will get it."""
    is_bug = not isinstance(error, PivotmtError)
    if may_quote_text(_asked(form)):
        if is_bug:
            raise error  # Its traceback belongs in the flow run's log.
        message = printable(error)
    else:
        message = f"{type(error).__name__}. {WITHHELD}"
        if not is_raised_later:
            logger.error("%s", printable(error), exc_info=error if is_bug else None)
    if not is_raised_later:  # With no caller waiting, the request came from a form.
        message = in_words_of_form(form, message)
    get_run_logger().error("%s", message)
    return Failed(message=message)


def _asked(form: Json) -> bool | None:
    """Read from the form, since a run may fail before its settings are checked."""
    given = {name.replace("-", "_"): value for name, value in (form.get("settings") or {}).items()}
    own = {"config": form.get("config") or None, "artifact_text": given.get("artifact_text")}
    try:
        return load_settings(own).artifact_text
    except InputError:
        return None
