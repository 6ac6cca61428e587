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
from pivotmt.formats.outputs import read_output
from pivotmt.storage.records import MACHINE, Record

LANGUAGES = "de fr cs es it pt nl pl ru uk sv da fi hu ro tr ja ko el bg"


def build(folder: Path, sentences: list[str], languages: list[str]) -> Path:
    """A repository that is up to date. Gives its config."""
    for language in ["en", *languages]:
        groups: dict[str, dict[str, str]] = {}
        for number, text in enumerate(sentences):
            message = f"{text} {language}{number}" + " {name}" * (number % 3 == 0)
            groups.setdefault(f"page{number // 50}", {})[f"key{number}"] = message
        (folder / f"{language}.json").write_text(json.dumps(groups, indent=2), encoding="utf-8")
    (config := folder / "pivotmt.toml").write_text(
        f'[[files]]\nsource = "en.json"\nfrom = "en"\nto = {languages}\nout = "{{lang}}.json"\n'
    )
    repository = open_repository(config=config)
    for one in repository.assignments:
        output = read_output(one.open(), one.path)
        own = ((key, unit.hash, output.found[key].hash) for key, unit in output.units.items())
        repository.lock.replace(one.path, one.tag, [Record(*each, MACHINE) for each in own])
    repository.lock.save()
    return config


def measure(sentences: list[str], languages: list[str], rounds: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name:
        config = build(Path(name), sentences, languages)

        def read() -> None:
            for language in ["en", *languages]:
                path = Path(name, f"{language}.json")
                open_document(path, FileSettings(), resolve_language(language))

        def check() -> None:
            assert not list(find_problems(open_repository(config=config)))

        return seconds_per_sentence({"read": (read, 1), "check": (check, 1)}, rounds)


def main() -> None:
    tune_process()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", type=Path)
    parser.add_argument("--strings", type=int, default=20_000)
    parser.add_argument("--languages", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=1)
    given = parser.parse_args()
    lines, languages = read_lines(given.sentences), LANGUAGES.split()[: given.languages]
    print(f"{processor_name()}, {len(languages)} languages\n")
    print("| Strings | Reading, s | Check, s | Check ÷ reading |\n| --- | --- | --- | --- |")
    for count in (given.strings // 10, given.strings):
        read, check = measure([*islice(cycle(lines), count)], languages, given.rounds).values()
        print(f"| {count:,} | {read:.2f} | {check:.2f} | {check / read:.2f} |", flush=True)


if __name__ == "__main__":
    main()
