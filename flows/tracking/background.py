"""Keeping Prefect's logs and background services from troubling a command's user."""

import contextlib
import logging
import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from prefect.client.schemas.objects import FlowRun
from prefect.events.clients import PrefectEventsClient
from prefect.events.worker import EventsWorker, emit_events_to_cloud
from prefect.exceptions import FailedRun, TerminationSignal
from prefect.logging.handlers import APILogWorker
from prefect.settings import PREFECT_CLIENT_MAX_RETRIES, temporary_settings

_DRAIN_SECONDS = 10
_PREFECT_LOGGERS = ("prefect", "prefect._internal", "EventsWorker", "APILogWorker")
_RUN_LOGGERS = ("prefect.flow_runs", "prefect.task_runs")
# All but the last come while the run still has the random name that Prefect gave it.
_NO_NEWS = ("Beginning flow run", "Beginning subflow run", "View at", "Finished in state")

# Loggers and services belong to the process: the first run changes them, and the last undoes it.
_lock = threading.Lock()
_undo = contextlib.ExitStack()
_runs = 0


@contextlib.contextmanager
def sending_to(url: str) -> Iterator[None]:
    """Prefect's log goes to the UI alone. All is sent by the end, unless the server is gone."""
    global _runs
    with temporary_settings(set_defaults={PREFECT_CLIENT_MAX_RETRIES: 2}):
        with _lock:
            if not _runs:
                if not {"PREFECT_LOGGING_LEVEL", "PREFECT_DEBUG_MODE"} & set(os.environ):
                    _undo.enter_context(_silent_console())
                _undo.enter_context(_impatient_services(url))
            _runs += 1
        try:
            yield
        finally:
            with _lock:
                _runs -= 1
                if not _runs:
                    _undo.close()


def keep_logs_short() -> None:
    """Leave out of our runs' logs what their states show already, or what we say more clearly."""
    for name in _RUN_LOGGERS:
        logging.getLogger(name).addFilter(_is_news_or_not_ours)


def log_as(flow_run: FlowRun) -> None:
    """In a process that has this run alone: every line is ours, and bears its current name."""

    def named(record: logging.LogRecord) -> bool:
        record.flow_run_name = flow_run.name
        return _is_news(record)

    for name in _RUN_LOGGERS:
        logging.getLogger(name).addFilter(named)


def send_logs() -> None:
    """Whoever opens a run's page once it has ended should find the whole log there."""
    APILogWorker.drain_all(_DRAIN_SECONDS)


def _is_news(record: logging.LogRecord) -> bool:
    is_repeated = record.exc_info and isinstance(record.exc_info[1], FailedRun | TerminationSignal)
    return not (is_repeated or str(record.msg).startswith(_NO_NEWS))


def _is_news_or_not_ours(record: logging.LogRecord) -> bool:
    return _is_news(record) or not getattr(record, "flow_name", "").startswith("pivotmt-")


@contextlib.contextmanager
def _impatient_services(url: str) -> Iterator[None]:
    if not emit_events_to_cloud():
        # By default each event for an absent server takes 7 s, and the exit waits for them all.
        EventsWorker.set_client_override(PrefectEventsClient, api_url=url, reconnection_attempts=1)
    try:
        yield
    finally:
        # In a thread with an event loop, as in a notebook, Prefect would not wait.
        with ThreadPoolExecutor(2) as threads:
            for service in (APILogWorker, EventsWorker):
                threads.submit(service.drain_all, _DRAIN_SECONDS)
        EventsWorker.set_client_override(None)


@contextlib.contextmanager
def _silent_console() -> Iterator[None]:
    loggers = [logging.getLogger(name) for name in _PREFECT_LOGGERS]
    saved = [(logger.handlers, logger.propagate) for logger in loggers]
    for logger in loggers:
        logger.handlers, logger.propagate = [logging.NullHandler()], False
    try:
        yield
    finally:
        for logger, (handlers, propagate) in zip(loggers, saved, strict=True):
            logger.handlers, logger.propagate = handlers, propagate
