"""How well the sentence splitter finds the joins between consecutive lines of FLORES-200.

    python benchmarks/splitting.py $DATA/flores200/devtest

Only lines that end in a full stop, a question mark or an exclamation mark count. FLORES does not
mark the sentence ends inside a line, so this says nothing of false splits.
"""

import sys
from itertools import accumulate, pairwise
from pathlib import Path

from pivotmt.formats import read_lines
from pivotmt.text.sentences import split_sentences


def found_joins(path: Path) -> list[bool]:
    language = path.stem
    gap = "" if language.endswith(("Hans", "Hant", "Jpan")) else " "
    lines = [line.strip() for line in read_lines(path)]
    return [
        len(first + gap) in accumulate(map(len, split_sentences(first + gap + second, language)))
        for first, second in pairwise(lines)
        if first.endswith(tuple(".!?。！？۔؟"))
    ]


def main() -> None:
    for path in sorted(Path(sys.argv[1]).iterdir()):
        found = found_joins(path)
        print(f"{path.stem}  {sum(found) / len(found):.1%} of {len(found)}")


if __name__ == "__main__":
    main()
