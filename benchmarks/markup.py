"""Whether a bold word changes `auto`'s translation, and whether the tag lands on the right word.

    python benchmarks/markup.py MODEL $DATA/multi30k val deu_Latn:eng_Latn deu_Latn:ces_Latn

The right word comes from a word list that knows nothing of the model: Dice's coefficient over the
sentence pairs of `train10k`, on the first five letters of words. A source word and a word of the
untagged translation are a known pair if each is the other's best match in the line, they reach 0.3,
and each stands once. In each line, one source word of four letters or more that has such a pair is
drawn at random. So rare words, and words that the model got wrong, are not measured.

A tag is `exact` if it holds that word alone, and `right` if it holds at most one word more.
"""

import random
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from itertools import product
from pathlib import Path

import pivotmt
from pivotmt.formats import read_lines

LINES = 300
WORD = re.compile(r"\w+(?:-\w+)*")
Dice = Callable[[str, str], float]


def stem(word: str) -> str:
    return word.lower()[:5]


def word_list(sources: list[str], targets: list[str]) -> Dice:
    left, right, both = Counter(), Counter(), Counter()
    for pair in zip(sources, targets, strict=True):
        one, other = ({stem(word) for word in WORD.findall(line)} for line in pair)
        left.update(one)
        right.update(other)
        both.update(product(one, other))
    return lambda a, b: 2 * both[stem(a), stem(b)] / max(left[stem(a)] + right[stem(b)], 1)


def known_pairs(source: str, output: str, dice: Dice) -> list[tuple[re.Match[str], str]]:
    words, outputs = WORD.findall(source), WORD.findall(output)
    pairs = []
    for word in WORD.finditer(source) if outputs else ():
        best = max(outputs, key=lambda other: dice(word[0], other))
        is_mutual = max(words, key=lambda other: dice(other, best)) == word[0]
        copies = [stem(w) for w in words].count(stem(word[0]))
        copies += [stem(w) for w in outputs].count(stem(best))
        if len(word[0]) >= 4 and is_mutual and copies == 2 and dice(word[0], best) >= 0.3:
            pairs.append((word, best))
    return pairs


def measure(model: str, data: Path, split: str, source: str, target: str, db: Path) -> str:
    def translated(lines: list[str]) -> list[str]:
        result = pivotmt.translate(
            text="\n".join(lines), source=source, target=target, model=model, db=db, tracking=False
        )
        return [segment.translation for segment in result.segments]

    dice = word_list(*(read_lines(data / f"train10k.{code}") for code in (source, target)))
    lines, chance = read_lines(data / f"{split}.{source}")[: LINES + 30], random.Random(0)
    cases = []
    for line, plain in zip(lines, translated(lines), strict=True):
        if len(cases) < LINES and (pairs := known_pairs(line, plain, dice)):
            word, right = chance.choice(pairs)
            cases.append(
                (f"{line[: word.start()]}<b>{word[0]}</b>{line[word.end() :]}", plain, right)
            )
    counts = Counter()
    for (_, plain, right), output in zip(cases, translated([c[0] for c in cases]), strict=True):
        held = WORD.findall(output.partition("<b>")[2].partition("</b>")[0])
        counts["same"] += re.sub("</?b>", "", output) == plain
        counts["right"] += right in held and len(held) <= 2
        counts["exact"] += held == [right]
    shares = " | ".join(f"{counts[name] / len(cases):.1%}" for name in ("same", "right", "exact"))
    return f"| {source}:{target} | {len(cases)} | {shares} |"


def main() -> None:
    model, data, split, *directions = sys.argv[1:]
    print("| Direction | Lines | Same text | Right | Exact |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for source, target in (direction.split(":") for direction in directions):
            print(measure(model, Path(data), split, source, target, Path(folder) / "cache.duckdb"))


if __name__ == "__main__":
    main()
