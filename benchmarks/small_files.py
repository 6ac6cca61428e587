"""A folder of one-line files against the same lines in one file.

    python benchmarks/small_files.py MODEL SOURCE_FILE --from de --to cs

Each time is that of a whole `pivotmt translate --no-tracking`, or with --warm of a Python call
whose model is loaded. Cold is an empty cache. Cached is a full one, with the outputs deleted.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from timing import processor_name

from pivotmt import translate
from pivotmt.core.process import tune_process
from pivotmt.formats import read_lines


def main() -> None:
    tune_process()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("sentences", type=Path)
    parser.add_argument("--from", dest="source", required=True)
    parser.add_argument("--to", dest="target", required=True)
    parser.add_argument("--strategy", default="auto")
    parser.add_argument("--files", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--warm", action="store_true")
    given = parser.parse_args()
    *lines, spare = read_lines(given.sentences)[: given.files + 1]
    options = {"model": given.model, "strategy": given.strategy}
    keywords = options | {"source": given.source, "target": given.target, "tracking": False}

    def timed(input: Path, out: Path, db: Path) -> float:
        start = time.perf_counter()
        if given.warm:
            translate(input, out=out, db=db, **keywords)
        else:
            flags = options | {"from": given.source, "to": given.target, "out": out, "db": db}
            command = [sys.executable, "-m", "pivotmt", "translate", input, "--no-tracking"]
            command += [f"--{name}={value}" for name, value in flags.items()]
            subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - start

    times = defaultdict(list)
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        one, many, out, db = root / "one.txt", root / "many", root / "out", root / "cache.duckdb"
        one.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        many.mkdir()
        for number, line in enumerate(lines):
            (many / f"{number}.txt").write_text(f"{line}\n", encoding="utf-8")
        # It holds the model's card, as after any earlier run of a user's.
        translate(text=spare, db=root / "start.duckdb", **keywords)
        for input in [one, many] * given.rounds:
            shutil.copy(root / "start.duckdb", db)
            for state in ("cold", "cached"):
                times[state, input].append(timed(input, out / input.name, db))
                shutil.rmtree(out)

    print(processor_name())
    for state in ("cold", "cached"):
        single, folder = (statistics.median(times[state, input]) for input in (one, many))
        print(
            f"{state}: one file {single:.2f} s, the folder {folder:.2f} s: {folder / single:.2f}×"
        )


if __name__ == "__main__":
    main()
