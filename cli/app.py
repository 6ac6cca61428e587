"""The `pivotmt` command. Results go to stdout; progress and errors to stderr."""

import logging
import signal
import sys
from types import FrameType

from cyclopts import App, CycloptsError, Parameter
from pydantic import ValidationError

from ..core.errors import PivotmtError
from ..core.process import tune_process
from ..core.settings.load import describe_problem
from ..core.version import VERSION
from .terminal import show_error, watching

COMMANDS = {
    "translate": "Translate a file, a folder, standard input or --text.",
    "sync": "Keep a repository's translations up to date, or check that they are.",
    "combine": "Rank and merge other systems' translations.",
    "check": "Flag anyone's translations, with no reference.",
    "review": "Hand flagged segments to a reviewer, and take the corrections back.",
    "memory": "Seed a translation memory from existing translations.",
    "select": "Rank the pivot languages for a direction.",
    "evaluate": "Translate a corpus with several systems, and score them side by side.",
    "score": "Score translations against a reference.",
    "train": "Fine-tune or distil the direct model, or train a merger or ranker.",
    "report": "Write a run's report.",
    "serve": "Run a config's schedules, with the Prefect UI.",
    "web": "Serve translations over HTTP, and pages to translate and review.",
    "cache": "Look into the database, export from it, or shrink it.",
    "doctor": "Say what is installed, reachable and missing.",
    "languages": "List the language codes, or those that a model knows.",
    "precision": "Compare fp32, bf16 and int8 on your own model and text.",
}


def build_app() -> App:
    app = App(
        name="pivotmt",
        help="Translate through several pivot languages with one multilingual model.",
        version=VERSION,
        default_parameter=Parameter(negative_iterable=(), negative_none=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for name, summary in COMMANDS.items():
        app.command(f"{__package__}.{name}:command", name=name, help=summary)
    return app


def run_command(arguments: list[str]) -> int:
    """Run a command line and return its exit status."""
    try:
        with watching():
            build_app()(arguments, exit_on_error=False, print_error=False)
    except CycloptsError as error:
        show_error(_complaint(error))
        return 2
    except PivotmtError as error:
        show_error(str(error))
        return error.exit_code
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        return 1
    except KeyboardInterrupt:
        show_error("Interrupted. What was computed is cached, and the next run goes on from there.")
        return 130
    return 0


def _complaint(error: CycloptsError) -> str:
    if isinstance(cause := error.__cause__, ValidationError):
        return " ".join(dict.fromkeys(map(describe_problem, cause.errors())))
    error.verbose = False
    return str(error)


def _interrupt(number: int, frame: FrameType | None) -> None:
    raise KeyboardInterrupt


def main() -> None:
    signal.signal(signal.SIGTERM, _interrupt)
    tune_process()
    logging.raiseExceptions = False  # Or Prefect complains on stderr of each log it cannot send.
    sys.exit(run_command(sys.argv[1:]))
