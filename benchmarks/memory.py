"""What a large memory and a large glossary add to the time of `auto`.

    python benchmarks/memory.py MODEL SOURCE_FILE --from de --to cs

The memory is made of the file's own words in random order, so it saves the model no work. The
glossary's terms start like the file's words but never occur, so they cost it none: `glossary.py`
times terms that do. The first run fills the cache. A file's cost is then the difference between
two cached runs, which is far less noisy than that between two cold ones.
"""

import argparse
import random
import statistics
import tempfile
import time
from pathlib import Path

from timing import processor_name

from pivotmt import translate
from pivotmt.core.languages import ENGLISH, resolve_language
from pivotmt.core.process import tune_process
from pivotmt.core.records import Entry
from pivotmt.formats import read_lines
from pivotmt.memory.file import add_to_memory


def entries(lines: list[str], source: str, target: str, count: int) -> list[Entry]:
    """Half go into the target and half into English. Every fifth has two sentences."""
    words, chance = [word.strip(".") for line in lines for word in line.split()], random.Random(0)

    def text(number: int) -> str:
        sentences = (" ".join(chance.choices(words, k=12)) for _ in range(1 if number % 5 else 2))
        return " ".join(f"{sentence.capitalize()}." for sentence in sentences)

    return [Entry(source, (target, ENGLISH)[n % 2], text(n), text(n)) for n in range(count)]


def glossary(lines: list[str], source: str, target: str, count: int) -> str:
    """A CSV of compounds. Every second has a word before it, and every tenth is a name."""
    words = sorted({word for line in lines for word in line.split() if word.isalpha()})
    long, chance = [word.lower() for word in words if len(word) > 5], random.Random(0)

    def term(number: int) -> str:
        return f"{chance.choice(words)} " * (number % 2) + "".join(chance.choices(long, k=2))

    rows = (f"{term(n)},{term(n)},{term(n)}" if n % 10 else f"{term(n)},," for n in range(count))
    return "\n".join([f"{source},{target},{ENGLISH}", *rows])


def main() -> None:
    tune_process()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("sentences", type=Path)
    parser.add_argument("--from", dest="source", type=resolve_language, required=True)
    parser.add_argument("--to", dest="target", type=resolve_language, required=True)
    parser.add_argument("--lines", type=int, default=1000)
    parser.add_argument("--pairs", type=int, default=100_000)
    parser.add_argument("--terms", type=int, default=5000)
    parser.add_argument("--rounds", type=int, default=3)
    options = vars(parser.parse_args())
    lines = read_lines(options.pop("sentences"))[: options.pop("lines")]
    pairs = entries(lines, options["source"], options["target"], options.pop("pairs"))
    terms = glossary(lines, options["source"], options["target"], options.pop("terms"))
    rounds = options.pop("rounds")

    with tempfile.TemporaryDirectory() as folder:
        options |= {"db": Path(folder) / "cache.duckdb", "tracking": False}
        memories = [Path(folder) / name for name in ("memory.csv", "memory.tmx")]
        for memory in memories:
            add_to_memory(memory, pairs)
        del pairs
        (table := Path(folder) / "glossary.csv").write_text(terms, encoding="utf-8")
        trials = {memory.name: {"memory": memory} for memory in memories}
        trials[table.name] = {"glossary": table}
        trials["memory.csv with glossary.csv"] = {"memory": memories[0], "glossary": table}

        def timed(files: dict[str, Path]) -> float:
            start = time.perf_counter()
            translate(text=lines, **options | files)
            return time.perf_counter() - start

        translate(text="1. " + lines[0][::-1], **options)  # Loads the model.
        cold = timed({})
        print(f"{processor_name()}\nauto on {len(lines):,} lines: {cold:.1f} s", flush=True)
        times = [[timed(files) for files in ({}, *trials.values())] for _ in range(rounds)]

    for place, name in enumerate(trials, 1):
        each = [round[place] - round[0] for round in times]
        added = statistics.median(each)
        print(f"{name} adds {added:.2f} s ({min(each):.2f} to {max(each):.2f}): {added / cold:.1%}")


if __name__ == "__main__":
    main()
