"""The quality and time of `auto` with default settings, beside those of another checkout.

    python benchmarks/auto_time.py MODEL 'test2016.{lang}' --directions de:cs cs:de --against OLD

OLD is a folder that holds the other checkout as `pivotmt`. The two translate each direction in
turn, without tracking, into an empty database. Loading the model is not timed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path
from statistics import fmean

import sacrebleu

import pivotmt
from pivotmt.core.languages import resolve_language
from pivotmt.core.process import tune_process


def answer_requests() -> None:
    """Each line of the input holds a call's keywords, and gets its texts and seconds."""
    tune_process()
    # The releases that this compares keep the loaded models in different folders.
    [file] = Path(pivotmt.__file__).parent.glob("*/loaded.py")
    models = import_module(f"pivotmt.{file.parent.name}.loaded")._models
    for request in map(json.loads, sys.stdin):
        with tempfile.TemporaryDirectory() as folder:
            request |= {"db": Path(folder, "cache.duckdb"), "tracking": False}
            pivotmt.translate(**request | {"text": "Ok."})
            for model in models.values():  # Or it would take over the last direction's work.
                model.scored.clear()
                model.stepper.encoded.clear()
            start = time.perf_counter()
            texts = pivotmt.translate(**request).texts
            print(json.dumps([texts, time.perf_counter() - start]), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("corpus", help="with {lang} for each FLORES code")
    parser.add_argument("--directions", nargs="+", required=True)
    parser.add_argument("--against", type=Path)
    parser.add_argument("--step", type=int, default=1, help="take every STEP-th line")
    options = parser.parse_args()
    environments = {"now": os.environ}
    if options.against:
        environments["old"] = os.environ | {"PYTHONPATH": str(options.against)}
    command, pipe = [sys.executable, __file__, "--answer"], subprocess.PIPE
    workers = {
        side: subprocess.Popen(command, stdin=pipe, stdout=pipe, env=own, text=True, bufsize=1)
        for side, own in environments.items()
    }

    def lines(language: str) -> list[str]:
        file = Path(options.corpus.replace("{lang}", resolve_language(language)))
        return file.read_text(encoding="utf-8").removesuffix("\n").split("\n")[:: options.step]

    def measure(side: str, source: str, target: str) -> list[float]:
        request = {"text": lines(source), "source": source, "target": target}
        request |= {"model": options.model, "split": False, "preprocess": False}
        print(json.dumps(request), file=workers[side].stdin)
        texts, seconds = json.loads(workers[side].stdout.readline())
        bleu = sacrebleu.corpus_bleu(texts, [lines(target)]).score
        chrf = sacrebleu.corpus_chrf(texts, [lines(target)], word_order=2).score
        return [bleu, chrf, 1000 * seconds / len(texts)]

    def show(direction: str, side: str, row: list[float]) -> None:
        print(f"| {direction} | {side} |", *(f"{value:.2f} |" for value in row), flush=True)

    print("| Direction | Checkout | BLEU | chrF++ | ms a sentence |\n" + "| --- " * 5 + "|")
    rows: dict[str, list[list[float]]] = {side: [] for side in workers}
    for direction in options.directions:
        for side, own in rows.items():
            own.append(measure(side, *direction.split(":")))
            show(direction, side, own[-1])
    for side, own in rows.items():
        show("mean", side, list(map(fmean, zip(*own, strict=True))))
        workers[side].communicate()


if __name__ == "__main__":
    answer_requests() if sys.argv[1:] == ["--answer"] else main()
