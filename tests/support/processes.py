"""Running the command line as a real process, and watching what it starts."""

import contextlib
import os
import subprocess
import sys
import time

import psutil

PATIENCE = 240


def start(*arguments, environment=None, program=("-m", "pivotmt"), **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    command = [sys.executable, *program, *map(str, arguments)]
    # Ray lowers its workers' priority, and then other tests would starve them.
    variables = os.environ | {"OMP_NUM_THREADS": "1", "RAY_worker_niceness": "0"}
    variables |= environment or {}
    return subprocess.Popen(command, env=variables, text=True, **options)


def finish(process):
    try:
        out, err = process.communicate(timeout=PATIENCE)
    finally:
        process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def run(*arguments, **options):
    return finish(start(*arguments, **options))


def wait_for(condition, patience=PATIENCE, pause=0.1):
    deadline = time.monotonic() + patience
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(pause)
    return result


def descendants(process):
    return psutil.Process(process.pid).children(recursive=True)


def living(processes):
    alive = []
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                alive.append(process)
    return alive


def addresses(processes):
    """Every address that the processes listen on or talk to."""
    found = set()
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            for link in process.net_connections("inet"):
                found.update(
                    end.ip.removeprefix("::ffff:") for end in (link.laddr, link.raddr) if end
                )
    return found
