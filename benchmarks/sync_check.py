"""`sync --check` against reading the same files with our readers, at two sizes.

    python benchmarks/sync_check.py SENTENCES --strings 20000 --languages 20

The source is a JSON file of the sentences, a third of them with a variable. Each output holds
other text, and the lock knows it all, as after a `sync`. Both times include reading from disk.
"""

import argparse
import json
import tempfile
from itertools import cycle, islice
from pathlib import Path

from timing import processor_name, seconds_per_sentence

from pivotmt.core.languages import resolve_language
from pivotmt.core.process import tune_process
from pivotmt.core.settings.files import FileSettings
from pivotmt.files.repository import open_repository
from pivotmt.files.standing import find_problems
from pivotmt.formats import open_document, read_lines
from pivotmt.formats.outputs.base import short_hash
from pivotmt.storage.lock_file import LockFile
from pivotmt.storage.records import MACHINE, Record

LANGUAGES = "de fr cs es it pt nl pl ru uk sv da fi hu ro tr ja ko el bg"


def build(folder: Path, sentences: list[str], languages: list[str]) -> Path:
    """A repository that is up to date. Gives its config."""
    lock, hashes = LockFile(folder / "pivotmt.lock"), {}
    for language in ["en", *languages]:
        groups: dict[str, dict[str, str]] = {}
        records = []
        for number, text in enumerate(sentences):
            message = f"{text} {language}{number}" + " {name}" * (number % 3 == 0)
            groups.setdefault(page := f"page{number // 50}", {})[f"key{number}"] = message
            source = hashes.setdefault(number, own := short_hash(message))
            records.append(Record(f"{page}.key{number}", source, own, MACHINE))
        (path := folder / f"{language}.json").write_text(json.dumps(groups, indent=2))
        if language != "en":
            lock.replace(path, language, sorted(records))
    lock.save()
    (config := folder / "pivotmt.toml").write_text(
        f'[[files]]\nsource = "en.json"\nfrom = "en"\nto = {languages}\nout = "{{lang}}.json"\n'
    )
    return config


def measure(sentences: list[str], languages: list[str], sample: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name:
        config = build(Path(name), sentences, languages)
        sampled = ["en", *languages][:sample]

        def read() -> None:
            for language in sampled:
                path = Path(name, f"{language}.json")
                open_document(path, FileSettings(), resolve_language(language))

        def check() -> None:
            assert not list(find_problems(open_repository(config=config)))

        seconds = seconds_per_sentence({"read": (read, len(sampled)), "check": (check, 1)}, 1)
        return seconds | {"read": seconds["read"] * (1 + len(languages))}


def main() -> None:
    tune_process()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", type=Path)
    parser.add_argument("--strings", type=int, default=20_000)
    parser.add_argument("--languages", type=int, default=20)
    parser.add_argument(
        "--sample", type=int, default=21, help="Read only so many files, and scale."
    )
    given = parser.parse_args()
    lines, languages = read_lines(given.sentences), LANGUAGES.split()[: given.languages]
    print(f"{processor_name()}, {len(languages)} languages\n")
    print("| Strings | Reading, s | Check, s | Check ÷ reading |\n| --- | --- | --- | --- |")
    for count in (given.strings // 10, given.strings):
        read, check = measure([*islice(cycle(lines), count)], languages, given.sample).values()
        print(f"| {count:,} | {read:.2f} | {check:.2f} | {check / read:.2f} |", flush=True)


if __name__ == "__main__":
    main()
