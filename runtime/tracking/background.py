"""Keeping Prefect's logs and background services from troubling a command's user."""

import contextlib
import logging
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from prefect.events.clients import PrefectEventsClient
from prefect.events.worker import EventsWorker, emit_events_to_cloud
from prefect.logging.handlers import APILogWorker
from prefect.settings import PREFECT_API_URL, PREFECT_CLIENT_MAX_RETRIES, temporary_settings

_DRAIN_SECONDS = 10
_PREFECT_LOGGERS = ("prefect", "prefect._internal", "EventsWorker", "APILogWorker")


@contextlib.contextmanager
def sending_to(url: str) -> Iterator[None]:
    """Prefect's log goes to the UI alone. All is sent by the end, unless the server is gone."""
    verbose = "PREFECT_LOGGING_LEVEL" in os.environ or "PREFECT_DEBUG_MODE" in os.environ
    with (
        contextlib.nullcontext() if verbose else _silent_console(),
        temporary_settings({PREFECT_API_URL: url}, set_defaults={PREFECT_CLIENT_MAX_RETRIES: 2}),
    ):
        if not emit_events_to_cloud():
            # By default each event for an absent server takes 7 s, and the exit waits for them all.
            EventsWorker.set_client_override(
                PrefectEventsClient, api_url=url, reconnection_attempts=1
            )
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
