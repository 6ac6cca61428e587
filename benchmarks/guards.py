"""Measure the guards: false alarms, caught corruptions, real outputs and speed.

    python benchmarks/guards.py $DATA [--split dev] [--tables alarms,speed] [--without-cld2]

$DATA holds flores200/SPLIT/CODE.SPLIT, multi30k/val.CODE, ntrex-sample/*.txt and
real-outputs/SOURCE-TARGET/*.txt.
"""

import argparse
import random
import re
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import permutations
from pathlib import Path

from pivotmt.core.errors import InputError
from pivotmt.core.languages import ENGLISH, arrow, resolve_language, uses_spaces
from pivotmt.core.records import Flag
from pivotmt.guards import GUARDS, check
from pivotmt.guards.language_id import is_off_target

Corpus = dict[str, list[str]]
OTHER_SOURCES = ("deu_Latn", "spa_Latn", "rus_Cyrl", "arb_Arab", "zho_Hans")
NTREX_LINES = {"all": slice(None), "tuned on": slice(0, None, 2), "held out": slice(1, None, 2)}
PLACEHOLDERS = ("{name}", "%s", "%(count)d", "<b>", "https://example.org/a?b=1", "info@example.org")


@dataclass(frozen=True)
class Pair:
    """A source, its human translation, and the same line in the other languages."""

    source: str
    source_language: str
    text: str
    language: str
    elsewhere: tuple[str, ...] = ()

    def flags(self) -> list[Flag]:
        return check(self.source, self.source_language, self.text, self.language)

    def pieces(self) -> list[str]:
        return re.findall(r"\S+\s*" if uses_spaces(self.language) else r".{1,2}", self.text)


def copied(pair: Pair, rng: random.Random) -> Pair:
    """The source as it is, in lower case without punctuation, or short of one word."""
    words = pair.source.split()
    del words[rng.randrange(len(words))]
    bare = re.sub(r"[.,!?]", "", pair.source.lower())
    return replace(pair, text=rng.choice([pair.source, bare, " ".join(words) or bare]))


def in_another_language(pair: Pair, rng: random.Random) -> Pair:
    return replace(pair, text=rng.choice(pair.elsewhere))


def looped(pair: Pair, rng: random.Random) -> Pair:
    """One to six words, four to ten times; half of the loops run to the end."""
    pieces = pair.pieces()
    start = rng.randrange(len(pieces))
    end = start + rng.randint(1, 6)
    phrase = "".join(pieces[start:end]).rstrip() + " " * uses_spaces(pair.language)
    rest = rng.choice([[], pieces[end:]])
    return replace(pair, text="".join([*pieces[:start], phrase * rng.randint(4, 10), *rest]))


def _shared_number(pair: Pair, rng: random.Random) -> re.Match[str] | None:
    number = r"\d+(?:[.,:]\d+)*"
    in_source = re.findall(number, pair.source)
    shared = [match for match in re.finditer(number, pair.text) if match[0] in in_source]
    return rng.choice(shared) if shared else None


def without_number(pair: Pair, rng: random.Random) -> Pair | None:
    match = _shared_number(pair, rng)
    return match and replace(pair, text=pair.text[: match.start()] + pair.text[match.end() :])


def with_changed_number(pair: Pair, rng: random.Random) -> Pair | None:
    """One digit replaced, doubled or dropped."""
    if not (match := _shared_number(pair, rng)):
        return None
    at = rng.choice([i for i in range(*match.span()) if pair.text[i].isdigit()])
    digit = pair.text[at]
    edits = [str((int(digit) + rng.randint(1, 9)) % 10), digit * 2, *[""] * (len(match[0]) > 1)]
    return replace(pair, text=pair.text[:at] + rng.choice(edits) + pair.text[at + 1 :])


def without_placeholder(pair: Pair, rng: random.Random) -> Pair:
    """A placeholder in the source that the output drops or garbles."""
    placeholder = rng.choice(PLACEHOLDERS)
    garbled = rng.choice(["", f"{placeholder[0]} {placeholder[1:]}", placeholder[:-1]])
    return replace(pair, source=f"{placeholder} {pair.source}", text=f"{garbled} {pair.text}")


def cut_short(pair: Pair, rng: random.Random) -> Pair:
    """The first 10 to 60% of the words."""
    pieces = pair.pieces()
    return replace(pair, text="".join(pieces[: int(len(pieces) * rng.uniform(0.1, 0.6))]).strip())


def with_unknown(pair: Pair, rng: random.Random) -> Pair:
    at = rng.randrange(len(pair.text))
    mark = rng.choice(["<unk>", " \u2047 ", "\ufffd"])
    return replace(pair, text=pair.text[:at] + mark + pair.text[at + 1 :])


CORRUPTIONS: dict[str, tuple[Flag, Callable[[Pair, random.Random], Pair | None]]] = {
    "copy": ("copy", copied),
    "other language": ("wrong_language", in_another_language),
    "loop": ("loop", looped),
    "number dropped": ("lost_number", without_number),
    "number changed": ("lost_number", with_changed_number),
    "placeholder": ("lost_placeholder", without_placeholder),
    "cut short": ("truncated", cut_short),
    "unknown character": ("unknown_characters", with_unknown),
}


def read_lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").removesuffix("\n").split("\n")


def read_flores(data: Path, split: str) -> Corpus:
    return {path.stem: read_lines(path) for path in sorted((data / "flores200" / split).iterdir())}


def pairs_of(corpus: Corpus, source: str, target: str) -> list[Pair]:
    others = [lines for code, lines in corpus.items() if code not in (source, target)]
    rows = zip(corpus[source], corpus[target], *others, strict=True)
    return [Pair(row[0], source, row[1], target, row[2:]) for row in rows]


def flagged_share(pairs: list[Pair]) -> float:
    return sum(bool(pair.flags()) for pair in pairs) / len(pairs)


def caught_share(pairs: list[Pair], kind: str, limit: int) -> float:
    """The share of up to `limit` seeded corruptions that get the flag of their kind."""
    flag, corrupt = CORRUPTIONS[kind]
    rng = random.Random(kind)
    shuffled = rng.sample(pairs, len(pairs))
    results: list[bool] = []
    for pair in shuffled:
        if len(results) < limit and (corrupted := corrupt(pair, rng)):
            results.append(flag in corrupted.flags())
    return sum(results) / len(results)


def _percent(share: float) -> str:
    return f"{100 * share:.1f}"


def alarms(data: Path, split: str) -> Iterator[list[str]]:
    """Human translations flagged (%), by source language; and called off target."""
    corpus = read_flores(data, split)
    sources = [code for code in (ENGLISH, *OTHER_SOURCES) if code in corpus]
    yield ["Target", *(f"from {code[:3]}" for code in sources), "off target"]
    for target, lines in corpus.items():
        shares = (
            _percent(flagged_share(pairs_of(corpus, source, target))) if source != target else ""
            for source in sources
        )
        off_target = sum(is_off_target(line, target) for line in lines) / len(lines)
        yield [target, *shares, _percent(off_target)]


def corruptions(data: Path, split: str) -> Iterator[list[str]]:
    """Seeded corruptions caught (%): the mean over the targets, and the worst target."""
    corpus = read_flores(data, split)
    sources = [code for code in (ENGLISH, "spa_Latn", "zho_Hans") if code in corpus]
    yield ["Corruption", *(f"from {code[:3]}" for code in sources)]
    pairs = {s: {t: pairs_of(corpus, s, t) for t in corpus if t != s} for s in sources}
    for kind in CORRUPTIONS:
        cells = []
        for by_target in pairs.values():
            shares = {code: caught_share(rows, kind, 200) for code, rows in by_target.items()}
            worst = min(shares, key=shares.__getitem__)
            mean = sum(shares.values()) / len(shares)
            detail = f" ({worst[:3]} {_percent(shares[worst])})" if shares[worst] < 1 else ""
            cells.append(_percent(mean) + detail)
        yield [kind, *cells]


def read_ntrex(data: Path, lines: slice = slice(None)) -> dict[str, tuple[str, list[str]]]:
    """Each variety that has a code here: that code, and its lines."""
    corpus = {}
    for path in sorted(data.glob("ntrex-sample/*.txt")):
        with suppress(InputError):
            corpus[path.stem] = resolve_language(path.stem), read_lines(path)[lines]
    return corpus


def ntrex_directions(data: Path, lines: slice = slice(None)) -> dict[str, list[Pair]]:
    """English into each variety and back. The "other language" is English or French."""
    corpus, directions = read_ntrex(data, lines), {}
    english, french = corpus["eng"][1], corpus["fra"][1]
    for name, (code, texts) in corpus.items():
        if code != ENGLISH:
            rows = list(zip(english, texts, french, strict=True))
            directions[f"eng→{name}"] = [Pair(e, ENGLISH, t, code, (e,)) for e, t, _ in rows]
            directions[f"{name}→eng"] = [Pair(t, code, e, ENGLISH, (f,)) for e, t, f in rows]
    return directions


def ntrex(data: Path, split: str) -> Iterator[list[str]]:
    """NTREX's sample: human translations flagged, and seeded corruptions caught (%)."""
    yield ["Lines", "Directions", "Flagged", "Over 5%", *CORRUPTIONS]
    for name, lines in NTREX_LINES.items():
        directions = ntrex_directions(data, lines)
        shares = {direction: flagged_share(pairs) for direction, pairs in directions.items()}
        over = [f"{direction} {100 * s:.0f}" for direction, s in shares.items() if s > 0.05]
        pooled = [pair for pairs in directions.values() for pair in pairs]
        caught = [_percent(caught_share(pooled, kind, 1000)) for kind in CORRUPTIONS]
        mean = f"{100 * sum(shares.values()) / len(shares):.2f}"
        yield [name, str(len(shares)), mean, ", ".join(over), *caught]


def _caption_pairs(data: Path) -> list[Pair]:
    corpus = {path.suffix[1:]: read_lines(path) for path in sorted(data.glob("multi30k/val.*"))}
    return [pair for codes in permutations(corpus, 2) for pair in pairs_of(corpus, *codes)]


def _counts(pairs: Iterable[Pair]) -> list[str]:
    flags = [pair.flags() for pair in pairs]
    counts = Counter(flag for row in flags for flag in row)
    return [str(len(flags)), str(sum(map(bool, flags))), *(str(counts[f] or "") for f in GUARDS)]


def captions(data: Path, split: str) -> Iterator[list[str]]:
    """Flags on Multi30k's human translations, all directions of `val`."""
    yield ["Lines", "Flagged", *GUARDS]
    yield _counts(_caption_pairs(data))


def outputs(data: Path, split: str) -> Iterator[list[str]]:
    """Flags on real systems' translations of FLORES devtest."""
    corpus = read_flores(data, "devtest")
    yield ["Direction", "System", "Lines", "Flagged", *GUARDS]
    for path in sorted(data.glob("real-outputs/*/*.txt")):
        source, target = path.parent.name.split(".")[0].split("-")
        sources = corpus[source]
        if (index := path.with_name("line-index.tsv")).exists():
            numbers = (row.split("\t")[-1] for row in read_lines(index))
            sources = [sources[int(number)] for number in numbers if number.isdigit()]
        rows = zip(sources, read_lines(path), strict=True)
        yield [
            arrow(source, target),
            path.stem,
            *_counts(Pair(s, source, t, target) for s, t in rows),
        ]


def speed(data: Path, split: str) -> Iterator[list[str]]:
    """CPU time of one check on Multi30k, with each source meeting three different outputs."""
    pairs = sorted(_caption_pairs(data), key=lambda pair: pair.source)
    seconds = []
    for _ in range(4):  # The first round loads the identifiers.
        start = time.process_time()
        flagged_share(pairs)
        seconds.append(time.process_time() - start)
    yield ["Checks", "µs each"]
    yield [str(len(pairs)), f"{min(seconds) / len(pairs) * 1e6:.0f}"]


TABLES = {table.__name__: table for table in (alarms, captions, corruptions, ntrex, outputs, speed)}


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the guards.")
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", default="devtest", choices=["dev", "devtest"])
    parser.add_argument("--tables", default=",".join(TABLES))
    parser.add_argument("--without-cld2", action="store_true", help="as where it has no wheel")
    arguments = parser.parse_args()
    if arguments.without_cld2:
        sys.modules["pycld2"] = None  # type: ignore
    for name in arguments.tables.split(","):
        header, *rows = TABLES[name](arguments.data, arguments.split)
        print(f"\n{TABLES[name].__doc__}\n")
        for row in (header, ["---"] * len(header), *rows):
            print("| " + " | ".join(row) + " |")


if __name__ == "__main__":
    main()
