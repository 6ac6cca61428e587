"""The time around the model: `auto`'s own work for a sentence, and a warm, cached Python call.

    python benchmarks/overhead.py MODEL SOURCE_FILE --from de --to cs --against OLD

OLD is a folder that holds another checkout as `pivotmt`. The model runs once for each checkout,
and its answers are kept in --work. The timed rounds replay them, in turn and without tracking.
"""

import argparse
import json
import os
import pickle
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path
from typing import Any

TITLES = {
    "new": "`auto` outside the model, a new sentence",
    "cached": "`auto`, a cached sentence",
    "call": "A warm, cached call of one sentence",
    "held": "The same through a `Translator`, where there is one",
}


def measure_here(phase: str, folder: Path, lines: list[str], options: dict[str, Any]) -> None:
    import pivotmt
    from pivotmt import translate

    # The releases that this compares keep the runner in different folders.
    [file] = Path(pivotmt.__file__).parent.glob("*/runner.py")
    Runner = import_module(f"pivotmt.{file.parent.name}.runner").Runner
    recording, compute, model_seconds = folder / "answers.pickle", Runner.compute, [0.0]
    answers = {} if phase == "record" else pickle.loads(recording.read_bytes())

    def replay(runner: Any, stage: str, label: str, recipe: Any, inputs: Any, how: Any) -> Any:
        start, keys = time.perf_counter(), recipe.keys(inputs)
        if phase == "record":
            answers.update(
                zip(keys, compute(runner, stage, label, recipe, inputs, how), strict=True)
            )
        model_seconds[0] += time.perf_counter() - start
        return [answers[key] for key in keys]

    def milliseconds(some: list[str]) -> float:
        start, model_seconds[0] = time.perf_counter(), 0.0
        translate(text="\n".join(some), db=folder / "cache.duckdb", tracking=False, **options)
        return 1000 * (time.perf_counter() - start - model_seconds[0]) / len(some)

    Runner.compute = replay
    if phase == "new":
        shutil.copy(folder / "start.duckdb", folder / "cache.duckdb")
    milliseconds(lines[:5])  # Imports, and the language identifiers.
    if phase == "record":
        shutil.copy(folder / "cache.duckdb", folder / "start.duckdb")
    times = {phase: milliseconds(lines[5:])}
    if phase == "record":
        recording.write_bytes(pickle.dumps(answers))
    if phase == "cached":
        times["call"] = times["held"] = statistics.median(milliseconds([one]) for one in lines[:5])
        if hasattr(pivotmt, "Translator"):
            times["held"] = held_milliseconds(lines[:5], db=folder / "cache.duckdb", **options)
    print(json.dumps(times))


def held_milliseconds(lines: list[str], source: str, target: str, **settings: Any) -> float:
    from pivotmt import Translator

    def milliseconds(line: str) -> float:
        start = time.perf_counter()
        translator.translate(line, source=source, target=target)
        return 1000 * (time.perf_counter() - start)

    with Translator(**settings) as translator:
        milliseconds(lines[0])
        return statistics.median(map(milliseconds, lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("sentences", type=Path)
    parser.add_argument("--from", dest="source", required=True)
    parser.add_argument("--to", dest="target", required=True)
    parser.add_argument("--against", type=Path, required=True)
    parser.add_argument(
        "--work", type=Path, default=Path(tempfile.gettempdir(), "pivotmt-overhead")
    )
    parser.add_argument("--lines", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    lines = given.sentences.read_text(encoding="utf-8").split("\n")[: given.lines + 5]
    options = {"source": given.source, "target": given.target, "model": given.model}
    options |= {"pivots": "en,fr"}
    environments = {"old": os.environ | {"PYTHONPATH": str(given.against)}, "now": os.environ}

    def run(side: str, phase: str) -> dict[str, float]:
        plan = json.dumps([phase, str(given.work / side), lines, options]).encode()
        command = [sys.executable, __file__, "--measure"]
        return json.loads(subprocess.check_output(command, input=plan, env=environments[side]))

    for side in environments:
        if not (given.work / side / "answers.pickle").exists():
            shutil.rmtree(given.work / side, ignore_errors=True)
            run(side, "record")
    rounds = [
        {side: run(side, "new") | run(side, "cached") for side in environments}
        for _ in range(given.rounds)
    ]
    print("| | Old, ms | Now, ms | Now ÷ old |\n| --- | --- | --- | --- |")
    for name, title in TITLES.items() if rounds else []:
        old, now = (statistics.median(one[side][name] for one in rounds) for side in environments)
        print(f"| {title} | {old:.2f} | {now:.2f} | {now / old:.2f} |")


if __name__ == "__main__":
    if sys.argv[1:] == ["--measure"]:
        phase, folder, lines, options = json.load(sys.stdin)
        measure_here(phase, Path(folder), lines, options)
    else:
        main()
