"""How a data set's translation scales on Ray, with a stand-in model that only waits, as a GPU does.

    python benchmarks/scaling.py MODEL GERMAN_FILE workers
    python benchmarks/scaling.py MODEL GERMAN_FILE rows --rows 1000000

MODEL only supplies its languages. Everything around the model is real: Ray, reading, dividing
into sentences, the cache, the guards and writing. Each row is a short line, made unique.
"""

import argparse
import os
import resource
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

import pivotmt
from pivotmt.pipeline.runner import Workers
from pivotmt.tasks import ray_cluster, ray_workers
from pivotmt.tasks.ray_actor import Worker

TRANSLATION = "A man is cleaning a window."


class Measured(NamedTuple):
    seconds: float
    steady_rate: float
    """Sentences a second, while every worker was at work."""
    driver_cpu: float
    driver_memory: int
    worker_memory: int


def stand_in(log: Path, wait: float) -> type[Worker]:
    def generate(recipe: Any, inputs: list[Any], runtime: Any) -> list[Any]:
        began = time.time()
        time.sleep(wait * len(inputs))
        with open(log / str(os.getpid()), "a") as file:
            print(began, len(inputs), peak_memory(), file=file)
        row = {"text": TRANSLATION, "score": -0.3, "flags": [], "tokens": 16, "runners_up": []}
        return [dict(row) for _ in inputs]

    def calibrate(recipe: Any, inputs: list[Any], runtime: Any) -> list[Any]:
        return [{"mismatched": 0.0, "matched": 0.0}]  # Such a model is not asked about meaning.

    class Waiting(Worker):
        def __init__(self) -> None:
            super().__init__()
            Workers.function_for = lambda _, stage: calibrate if stage == "rank" else generate

    return Waiting


def peak_memory() -> int:
    """In MB, on Linux."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


def write_shards(folder: Path, lines: list[str], rows: int, each: int) -> None:
    folder.mkdir()
    for start in range(0, rows, each):
        numbers = range(start, min(start + each, rows))
        names = ("".join("bdfgklmnst"[int(digit)] + "a" for digit in str(n)) for n in numbers)
        pairs = zip(numbers, names, strict=True)
        texts = [f"{name.title()} sagt, {lines[n % len(lines)]}" for n, name in pairs]
        pq.write_table(pa.table({"id": numbers, "text": texts}), folder / f"{start:09}.parquet")


def measure(data: Path, wait: float, **options: Any) -> Measured:
    log = Path(tempfile.mkdtemp(dir=data.parent))
    ray_workers.Worker = stand_in(log, wait)
    began, cpu = time.perf_counter(), time.process_time()
    pivotmt.translate(data, out=f"{data}-out", runner="ray", **options)
    seconds, cpu = time.perf_counter() - began, time.process_time() - cpu
    workers = [
        [tuple(map(float, line.split())) for line in file.read_text().splitlines()]
        for file in log.iterdir()
    ]
    if not workers:
        return Measured(seconds, 0.0, cpu, peak_memory(), 0)
    start, end = max(own[0][0] for own in workers), min(own[-1][0] for own in workers)
    rate = 0.0
    for own in workers:  # From the start of one chunk to that of another, so nothing is left out.
        inside = [chunk for chunk in own if start <= chunk[0] <= end]
        rate += sum(chunk[1] for chunk in inside[:-1]) / (inside[-1][0] - inside[0][0])
    return Measured(seconds, rate, cpu, peak_memory(), int(max(own[-1][2] for own in workers)))


def compare_workers(work: Path, lines: list[str], given: Any, options: dict[str, Any]) -> None:
    found = {}
    for workers in (1, 8):
        write_shards(data := work / f"{workers}", lines, given.each * workers, given.each // 2)
        found[workers] = one = measure(data, given.wait, workers=workers, **options)
        print(f"{workers} workers: {one.steady_rate:.0f} a second, {one.seconds:.1f} s in all")
    print(f"8 workers ÷ 1: {found[8].steady_rate / found[1].steady_rate:.2f} once all have started")
    print(f"With their start: {8 * found[1].seconds / found[8].seconds:.2f}")


def compare_rows(work: Path, lines: list[str], given: Any, options: dict[str, Any]) -> None:
    found = []
    for rows in (given.rows // 10, given.rows):
        write_shards(data := work / f"{rows}", lines, rows, 10_000)
        found.append(one := measure(data, 0.0, workers=2, **options))
        print(
            f"{rows:,} rows: {one.seconds:.1f} s; a worker {2000 / one.steady_rate:.2f} ms a "
            f"sentence and {one.worker_memory} MB; the driver {1000 * one.driver_cpu / rows:.4f} "
            f"ms of CPU a sentence and {one.driver_memory} MB",
            flush=True,
        )
    few, many = found
    print(f"Ten times the rows: {many.seconds / few.seconds:.2f} times the time,", end=" ")
    print(f"{many.worker_memory / few.worker_memory:.2f} times a worker's memory,", end=" ")
    print(f"{many.driver_memory / few.driver_memory:.2f} times the driver's")
    again = measure(data, 0.0, workers=2, **options).seconds
    print(f"Found finished in {again:.2f} s, {100 * again / many.seconds:.2f}% of its time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("sentences", type=Path)
    parser.add_argument("what", choices=["workers", "rows"])
    parser.add_argument("--wait", type=float, default=0.01, help="Seconds a sentence.")
    parser.add_argument("--each", type=int, default=2048, help="Sentences for each worker.")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--db", type=Path, help="One that knows the model saves importing torch.")
    given = parser.parse_args()
    lines = given.sentences.read_text(encoding="utf-8").splitlines()
    lines = [line for line in lines if len(line) <= 45]
    with tempfile.TemporaryDirectory() as folder:
        options = {"source": "de", "target": "en", "model": given.model, "strategy": "direct"}
        options |= {"precision": "fp32", "tracking": False, "db": given.db or f"{folder}/db"}
        pivotmt.translate(text=lines[0], dry_run=True, **options)
        ray_cluster.connect(None)
        compare = compare_workers if given.what == "workers" else compare_rows
        compare(Path(folder), lines, given, options)


if __name__ == "__main__":
    main()
