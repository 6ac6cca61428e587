"""The time of `auto` against that of `maxens` over the same pivots.

    python benchmarks/auto_time.py MODEL SOURCE_FILE --from cs --to de --pivots en,fr

Each round translates its own lines with both, each into an empty database. The clock covers the
whole call, tracking included, but not loading the model or starting Prefect's server.
"""

import argparse
import tempfile
import time
from collections import Counter
from pathlib import Path

from timing import processor_name

from pivotmt import translate
from pivotmt.core.process import tune_process
from pivotmt.formats import read_lines
from pivotmt.models.loaded import unload_all

STAGES = ("generate", "ensemble", "rank")


def main() -> None:
    tune_process()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("sentences", type=Path)
    parser.add_argument("--from", dest="source", required=True)
    parser.add_argument("--to", dest="target", required=True)
    parser.add_argument("--pivots")
    parser.add_argument("--precision", default="fp32")
    parser.add_argument("--lines", type=int, default=300, help="in each round")
    parser.add_argument("--rounds", type=int, default=3)
    options = vars(parser.parse_args())
    lines = read_lines(options.pop("sentences"))
    count, rounds = options.pop("lines"), options.pop("rounds")

    def timed(strategy: str, some: list[str]) -> dict[str, float]:
        with tempfile.TemporaryDirectory() as folder:
            run = options | {"strategy": strategy, "db": Path(folder) / "cache.duckdb"}
            unload_all()  # A loaded model remembers what it encoded for the other strategy.
            # Makes the database and the model's card, as any earlier run of a user's would have.
            translate(text=lines[-1], **run)
            start = time.perf_counter()
            stages = translate(text="\n".join(some), **run).summary["stages"]
            total = time.perf_counter() - start
        return {name: stages[name]["seconds"] for name in STAGES} | {"total": total}

    seconds = {"auto": Counter(), "maxens": Counter()}
    ratios = []
    for start in range(0, count * rounds, count):
        times = {strategy: timed(strategy, lines[start : start + count]) for strategy in seconds}
        ratios.append(times["auto"]["total"] / times["maxens"]["total"])
        for strategy, parts in times.items():
            seconds[strategy].update(parts)

    print(processor_name())
    for strategy, parts in seconds.items():
        print(f"{strategy}:", ", ".join(f"{name} {value:.1f} s" for name, value in parts.items()))
    ratio = seconds["auto"]["total"] / seconds["maxens"]["total"]
    print(f"auto ÷ maxens: {ratio:.2f} (rounds from {min(ratios):.2f} to {max(ratios):.2f})")


if __name__ == "__main__":
    main()
