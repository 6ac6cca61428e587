"""The run that the fault test mistreats. It is the real command, reporting each commit."""

import contextlib
import io
import os
import signal

from hub_server import point_client_at


def run(arguments, environment, lock_wait, hub, pipe):
    os.environ.clear()
    os.environ.update(environment)
    from pivotmt.cli.app import run_command
    from pivotmt.engine import model
    from pivotmt.pipeline import cache, workspace
    from pivotmt.storage import database

    store_rows = cache.store_rows

    def store_and_report(database, groups, run):
        store_rows(database, groups, run)
        pipe.send([row.key for group in groups for row in group.rows])

    cache.store_rows = store_and_report
    workspace.WINDOW_SEGMENTS = 4  # Many commits, in little time.
    cache._UNSTORED_SECONDS = 0.01
    model.MOST_TOKENS = 20  # A random model never ends a sentence.
    database.LOCK_WAIT_SECONDS = lock_wait
    point_client_at(*hub)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    pipe.send([])
    with contextlib.redirect_stderr(io.StringIO()) as errors:
        code = run_command(arguments)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    pipe.send((code, errors.getvalue()))
