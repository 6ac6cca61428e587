"""Timing systems in turn, so that changes in the machine's speed affect them equally."""

import platform
import statistics
import time
from collections.abc import Callable
from pathlib import Path

Contender = tuple[Callable[[], object], int]
"""Some work, and how many sentences it translates."""


def seconds_per_sentence(contenders: dict[str, Contender], rounds: int) -> dict[str, float]:
    """The median over the rounds."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, (work, sentences) in contenders.items():
            start = time.perf_counter()
            work()
            times[name].append((time.perf_counter() - start) / sentences)
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def print_table(seconds: dict[str, float], baseline: str) -> None:
    print(f"| System | ms a sentence | Time ÷ {baseline} |\n| --- | --- | --- |")
    for name, value in seconds.items():
        print(f"| {name} | {1000 * value:,.1f} | {value / seconds[baseline]:.2f} |", flush=True)


def processor_name() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor())
