"""Joining a Ray cluster or starting a private one, and sharing its machines among workers."""

import logging
import math
import os
import signal
import socket
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple
from unittest import mock
from urllib.parse import urlsplit

from ..core.environment import variables
from ..core.errors import InputError

_QUIET: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.ERROR}


class Placement(NamedTuple):
    workers: int
    cpus_each: float
    gpus_each: float


def connect(address: str | None) -> bool:
    """True if this made the connection, and False if the program had one already."""
    # With the second variable on, Ray would upload the working folder.
    with variables(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_UV_RUN_RUNTIME_ENV="0"):
        import ray

        if ray.is_initialized():
            return False
        on_sigterm = signal.getsignal(signal.SIGTERM)
        try:
            _join(address) if address else start_private_cluster()
        finally:
            if threading.current_thread() is threading.main_thread():
                signal.signal(signal.SIGTERM, on_sigterm)  # Ray installs a handler of its own.
    return True


def start_private_cluster() -> None:
    """A cluster that listens on loopback alone, contacts nobody, and dies with this process."""
    import ray

    # Ray has no option for either. Even with usage statistics off, its API server asks the
    # metadata services of three clouds where it is running.
    with (
        mock.patch.dict(os.environ, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"),
        mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        mock.patch("ray._private.node.Node.start_api_server"),
    ):
        ray.init("local", include_dashboard=False, **_QUIET)


def _join(address: str) -> None:
    import ray

    try:
        if address != "auto":  # Ray itself would go on trying for minutes.
            parts = urlsplit(address if "://" in address else f"//{address}")
            if not parts.hostname or not parts.port:
                raise ValueError("it needs a host and a port")
            socket.create_connection((parts.hostname, parts.port), timeout=10).close()
        ray.init(address, **_QUIET)
    except Exception as error:  # Ray's errors have no common base.
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0].rstrip(".")
        raise InputError(
            f"Cannot join the Ray cluster at {address} ({reason}). Start it, correct "
            "--ray-address, or leave that out for a cluster on this machine."
        ) from error


def place(machines: Sequence[dict[str, float]], workers: int | None, device: str) -> Placement:
    """Equal shares, small enough that all the workers fit the machines' resources at once."""
    gpus = int(sum(machine.get("GPU", 0) for machine in machines))
    if device.startswith("cuda") and not gpus:
        raise InputError(f"--device {device}, but the Ray cluster has no GPU. Try --device cpu.")
    if gpus and device not in ("cpu", "mps"):
        workers = workers or gpus
        return Placement(workers, 0, _share(1, math.ceil(workers / gpus)))
    cpus = [machine["CPU"] for machine in machines if machine.get("CPU")]
    if not cpus:
        raise InputError("The Ray cluster has no machine with a CPU to offer. Start a worker node.")
    workers = workers or len(cpus)
    return Placement(workers, _share(min(cpus), math.ceil(workers / len(cpus))), 0)


def _share(amount: float, takers: int) -> float:
    """Ray takes whole numbers, or fractions below 1."""
    return amount // takers or math.floor(1000 * amount / takers) / 1000
