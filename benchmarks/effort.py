"""Quality against time, for `direct`, the English pivot and each effort of `auto`.

    python benchmarks/effort.py MODEL 'multi30k/test2016.{lang}' --languages de cs fr --plot out.png

Every direction between the languages is translated by each system in turn, on an empty database,
with every beam and without the check of meaning.
"""

import argparse
import tempfile
import time
from collections import defaultdict
from itertools import permutations
from pathlib import Path
from statistics import fmean

import sacrebleu

from pivotmt import translate
from pivotmt.core.languages import resolve_language
from pivotmt.core.process import tune_process
from pivotmt.formats import read_lines

SYSTEMS = {
    "direct": {"strategy": "direct"},
    "pivot:en": {"strategy": "pivot:en"},
    **{effort: {"effort": effort} for effort in ("low", "normal", "high")},
}
Row = tuple[float, float, float, float]
"""BLEU, chrF++, hops a sentence and milliseconds a sentence."""


def measure(lines: list[str], references: list[str], **settings: object) -> Row:
    settings |= {"precision": "fp32", "split": False, "preprocess": False, "tracking": False}
    settings["meaning_model"] = "none"
    with tempfile.TemporaryDirectory() as folder:
        settings["db"] = Path(folder, "cache.duckdb")
        translate(text="Ok.", **settings)  # Makes the database, and loads the model.
        forget_recent_results()
        start = time.perf_counter()
        result = translate(text=lines, **settings)
        seconds = time.perf_counter() - start
    bleu = sacrebleu.corpus_bleu(result.texts, [references]).score
    chrf = sacrebleu.corpus_chrf(result.texts, [references], word_order=2).score
    return bleu, chrf, result.summary["hops"]["needed"] / len(lines), 1000 * seconds / len(lines)


def forget_recent_results() -> None:
    """Or a system would take over the states, scores and flags of the one before it."""
    from pivotmt import guards
    from pivotmt.models import loaded

    guards._flags.cache_clear()
    for model in loaded._models.values():
        model.scored.clear()
        model.stepper.encoded.clear()


def plot(means: dict[str, Row], path: Path) -> None:
    from matplotlib.figure import Figure

    axes = (figure := Figure(figsize=(6, 3.2), layout="constrained")).subplots()
    times = {name: row[3] / means["normal"][3] for name, row in means.items()}
    efforts = ["low", "normal", "high"]
    axes.plot([times[name] for name in efforts], [means[name][0] for name in efforts], "-")
    for name, row in means.items():
        axes.plot(times[name], row[0], "o", color="C0" if name in efforts else "gray")
        axes.annotate(name, (times[name], row[0]), (6, -9), textcoords="offset points")
    axes.set(xlabel="Time ÷ auto at normal effort", ylabel="BLEU, mean over directions")
    axes.margins(0.12)
    axes.set_xlim(left=0)
    figure.savefig(path, dpi=110)


def main() -> None:
    tune_process()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("corpus", help="with {lang} for each FLORES code")
    parser.add_argument("--languages", nargs="+", type=resolve_language, required=True)
    parser.add_argument("--lines", type=int)
    parser.add_argument("--plot", type=Path, help="an image to write; it needs the extra `bench`")
    options = parser.parse_args()
    texts = {
        code: read_lines(Path(options.corpus.replace("{lang}", code)))[: options.lines]
        for code in options.languages
    }
    print("| Direction | System | BLEU | chrF++ | Hops | ms a sentence |\n" + "| --- " * 6 + "|")

    def show(direction: str, name: str, row: Row) -> None:
        print(f"| {direction} | {name} |", *(f"{value:.2f} |" for value in row), flush=True)

    rows: dict[str, list[Row]] = defaultdict(list)
    for source, target in permutations(texts, 2):
        shared = {"source": source, "target": target, "model": options.model}
        for name, settings in SYSTEMS.items():
            rows[name].append(measure(texts[source], texts[target], **shared, **settings))
            show(f"{source[:3]}→{target[:3]}", name, rows[name][-1])
    means = {name: tuple(map(fmean, zip(*own, strict=True))) for name, own in rows.items()}
    for name, row in means.items():
        show("mean", name, row)
    if options.plot:
        plot(means, options.plot)


if __name__ == "__main__":
    main()
