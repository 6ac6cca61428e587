"""The flags and the confidence against people's labels, and on people's translations.

    python benchmarks/meaning.py $DATA --model google/flan-t5-base --db cache.duckdb
        [--part dev] [--tables errors,scores,ntrex,captions,cost] [--lines 300]

$DATA holds human-labels/, ntrex/ and multi30k/. The thresholds were set on the part `dev`: half of
the labelled lines by their source's hash, NTREX's first 1,000 lines, and Multi30k's `val`.
`--lines` limits each group but the hallucinations. A stopped run goes on from the database.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from statistics import correlation

from sacrebleu import corpus_bleu

import pivotmt
from pivotmt.core.recipes import digest
from pivotmt.core.records import Json, Segment
from pivotmt.models.loaded import unload_all

HALLUCINATIONS = {"repetition", "partly_detached", "fully_detached"}
CAPTIONS = ("deu_Latn", "eng_Latn", "fra_Latn", "ces_Latn")
_AT_ONCE = 40


class Bench:
    def __init__(self, data: Path, part: str, lines: int, settings: Json) -> None:
        self.data, self.is_dev, self.lines, self.settings = data, part == "dev", lines, settings

    def read(self, name: str) -> list[str]:
        return (self.data / name).read_text(encoding="utf-8").splitlines()

    def labelled(self, name: str) -> list[Json]:
        """The part's rows, in the order of their hashes, so that the first are a fair sample."""
        rows = map(json.loads, self.read(f"human-labels/{name}.jsonl"))
        own = [row for row in rows if (digest(row["source"])[0] % 2 == 0) == self.is_dev]
        return sorted(own, key=lambda row: digest(row["source"])[1:])

    def checked(self, pairs: list[tuple[str, str]], source: str, target: str) -> list[Segment]:
        segments = []
        for start in range(0, len(pairs), _AT_ONCE):
            sides = map(list, zip(*pairs[start : start + _AT_ONCE], strict=True))
            segments += pivotmt.check(
                *sides, source=source, target=target, **self.settings
            ).segments
        return segments


def _pairs(rows: list[Json]) -> list[tuple[str, str]]:
    return [(row["source"], row["translation"]) for row in rows]


def _flagged(name: str, segments: list[Segment]) -> str:
    if all(one.confidence is None for one in segments):
        name += " (meaning not checked)"
    counts = sum(bool(s.flags) for s in segments), sum("unfaithful" in s.flags for s in segments)
    any_flag, unfaithful = (f"{count} ({count / len(segments):.1%})" for count in counts)
    return f"{name}: of {len(segments)} lines, {any_flag} flagged, {unfaithful} `unfaithful`"


def errors(bench: Bench) -> Iterator[str]:
    rows = bench.labelled("errors.de-en")
    groups = {
        "hallucinations": [row for row in rows if HALLUCINATIONS & set(row["errors"])],
        "correct": [row for row in rows if row["correct"]][: bench.lines],
        "omissions": [row for row in rows if row["errors"] == ["omission"]][: bench.lines],
    }
    for name, own in groups.items():
        segments = bench.checked(_pairs(own), "de", "en")
        yield _flagged(name, segments)
        for kind in sorted(HALLUCINATIONS) if name == "hallucinations" else ():
            of_kind = [s for s, row in zip(segments, own, strict=True) if kind in row["errors"]]
            yield _flagged(f"  {kind}", of_kind)


def scores(bench: Bench) -> Iterator[str]:
    for direction in ("ro-en", "en-de"):
        rows = bench.labelled(f"scores.{direction}")[: bench.lines]
        segments = bench.checked(_pairs(rows), *direction.split("-"))
        pearson = correlation([s.confidence or 0.0 for s in segments], [r["z_score"] for r in rows])
        yield f"{direction}: on {len(rows)} lines, Pearson with people's z-scores is {pearson:.2f}"


def ntrex(bench: Bench) -> Iterator[str]:
    """Each language gets other lines, so that the total rests on more sentences."""
    part, step = slice(0, 1000) if bench.is_dev else slice(1000, None), 997 // bench.lines
    english = bench.read("ntrex/newstest2019-src.eng.txt")[part]
    for first, code in enumerate(("deu", "fra", "ron", "spa")):
        pairs = list(
            zip(english, bench.read(f"ntrex/newstest2019-ref.{code}.txt")[part], strict=True)
        )
        segments = bench.checked(pairs[first::step][: bench.lines], "en", code)
        yield _flagged(f"NTREX eng→{code}", segments)


def captions(bench: Bench) -> Iterator[str]:
    split = "val" if bench.is_dev else "test2016"
    for codes in combinations(CAPTIONS, 2):
        pairs = list(zip(*(bench.read(f"multi30k/{split}.{code}") for code in codes), strict=True))
        yield _flagged(f"Multi30k {'→'.join(codes)}", bench.checked(pairs[: bench.lines], *codes))


def cost(bench: Bench) -> Iterator[str]:
    """`auto` without and with the check, each into an empty database, by the processor's time."""
    split, model = "val" if bench.is_dev else "test2016", bench.settings["meaning_model"]
    for source, target in (("deu_Latn", "ces_Latn"), ("deu_Latn", "fra_Latn")):
        texts, references = (bench.read(f"multi30k/{split}.{code}") for code in (source, target))
        for judge in ("none", None):
            with tempfile.TemporaryDirectory() as folder:
                own = {"model": model, "meaning_model": judge, "db": Path(folder) / "cache.duckdb"}
                translator = pivotmt.Translator(precision=bench.settings["precision"], **own)
                unload_all()  # A loaded model remembers what it has scored.
                translator.translate(texts[-1], source=source, target=target)
                start = time.process_time()
                result = translator.translate(texts[: bench.lines], source=source, target=target)
                seconds = time.process_time() - start
            bleu = corpus_bleu(result.texts, [references[: bench.lines]]).score
            scored = result.summary["stages"]["rank"]["computed"]
            yield (
                f"auto {source}→{target}, {'without' if judge else 'with'} the check: "
                f"BLEU {bleu:.2f}, {seconds:.1f} s, {scored} scores, {result.summary['flags']}"
            )


TABLES = {table.__name__: table for table in (errors, scores, ntrex, captions, cost)}


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the check of meaning.")
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", required=True, help="a translation model or a sentence encoder")
    parser.add_argument("--db", required=True)
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--part", default="held-out", choices=["dev", "held-out"])
    parser.add_argument("--tables", default="errors,scores,ntrex")
    parser.add_argument("--lines", type=int, default=300)
    given = parser.parse_args()
    settings = {"meaning_model": given.model, "db": given.db, "precision": given.precision}
    bench = Bench(given.data, given.part, given.lines, settings | {"tracking": False})
    for name in given.tables.split(","):
        for line in TABLES[name](bench):
            print(line, flush=True)


if __name__ == "__main__":
    main()
