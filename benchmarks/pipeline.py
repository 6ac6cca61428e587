"""What Prefect and DuckDB add to decoding, and how a run grows with its file and its database.

    python benchmarks/pipeline.py MODEL SOURCE_FILE --from de --to cs

The file needs 10,000 lines. Every run is `maxens` in a process of its own, tracked by Prefect's
embedded server. Start-up is left out: the clock runs from the first window to the last.
"""

import argparse
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pivotmt.formats import read_lines
from pivotmt.storage.database import Database


def measure_here(options: dict[str, Any]) -> None:
    from pivotmt import translate
    from pivotmt.core.process import tune_process
    from pivotmt.models.chunks import generate

    tune_process()

    seconds: Counter[str] = Counter()

    def timed(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(*arguments: Any) -> Any:
            start = time.perf_counter()
            result = function(*arguments)
            seconds[name] += time.perf_counter() - start  # type: ignore
            return result

        return wrapper

    generate.generate = timed("decoding", generate.generate)
    timed("total", lambda: translate(**options))()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(json.dumps({"decoding": 0, **seconds, "memory": peak}))


def fill(database: Path, rows: int) -> None:
    """Rows of a realistic size, two thirds of them hops."""
    with Database(database).connect() as connection:
        for table, count in [("translations", rows * 2 // 3), ("ensembles", rows - rows * 2 // 3)]:
            connection.execute(
                f"""INSERT INTO {table} SELECT unhex(md5('{table}' || i)), unhex(md5('recipe')),
                json_object('text', repeat(md5('in' || i), 3)),
                json_object('text', repeat(md5('out' || i), 14)), 0.01, 'filler', now()
                FROM range({count}) AS numbers(i)"""
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("sentences", type=Path)
    parser.add_argument("--from", dest="source", required=True)
    parser.add_argument("--to", dest="target", required=True)
    parser.add_argument("--only", choices=["file", "database"])
    options = parser.parse_args()
    lines, folder = read_lines(options.sentences), Path(tempfile.mkdtemp())

    def run(some: list[str], database: str) -> dict[str, float]:
        (folder / "in.txt").write_text("\n".join(some) + "\n", encoding="utf-8")
        plan = {"input": str(folder / "in.txt"), "out": str(folder / "out.txt")}
        plan |= {"source": options.source, "target": options.target, "model": options.model}
        plan |= {"strategy": "maxens", "db": str(folder / database)}
        environment = os.environ | {"PREFECT_HOME": str(folder / "prefect")}
        command = [sys.executable, __file__, "--measure", json.dumps(plan)]
        return json.loads(subprocess.check_output(command, env=environment))

    if options.only != "database":
        small, cold = run(lines[:1000], "small.duckdb"), run(lines[:10_000], "large.duckdb")
        warm = run(lines[:10_000], "large.duckdb")
        print(f"10,000 lines: {cold['total']:.1f} s, {cold['decoding']:.1f} s of it decoding")
        print(f"Everything else adds {cold['total'] / cold['decoding'] - 1:.1%} to decoding")
        print(f"A cached rerun: {warm['total']:.1f} s, {warm['total'] / cold['total']:.1%}")
        growth = {name: cold[name] / small[name] for name in ("total", "memory")}
        print("From 1,000 lines: time × {total:.2f}, memory × {memory:.2f}".format(**growth))
    if options.only != "file":
        fill(folder / "full.duckdb", 1_000_000)
        ratios = [
            run(some, "full.duckdb")["total"] / run(some, f"empty{start}.duckdb")["total"]
            for start in (0, 100, 200)
            if (some := lines[start : start + 100])
        ]
        print(f"100 lines beside a million rows: time × {statistics.median(ratios):.2f}", ratios)
    shutil.rmtree(folder)


if __name__ == "__main__":
    measure_here(json.loads(sys.argv[2])) if sys.argv[1:2] == ["--measure"] else main()
