"""Whatever a JSON or YAML source becomes, and in whatever style, its output follows."""

import io
import json
import random

import pytest
import yaml

from pivotmt.core.settings.files import FileSettings
from pivotmt.files.merge import Merge
from pivotmt.files.updates import Update
from pivotmt.formats import open_document
from pivotmt.formats.outputs import read_output

VALUES = ["Some text", "More text", "Two\nlines here\n", 'It: "x" # y', 5, True, None, ""]


def tree(chance, depth=0):
    def value():
        lists = [f"Item {n} here" for n in range(chance.randint(1, 3))], [{"title": "A title"}]
        is_nested = depth < 2 and chance.random() < 0.35
        return tree(chance, depth + 1) if is_nested else chance.choice([*VALUES, *lists])

    return {f"k{n}": value() for n in chance.sample(range(6), chance.randint(1, 4))}


def typed(content, suffix, chance):
    if suffix == "json":
        return json.dumps(content, indent=chance.choice([None, 2, 4]))
    style, indent = chance.choice([False, None, True]), chance.choice([2, 4])
    return yaml.dump({"en": content}, default_flow_style=style, indent=indent, sort_keys=False)


def updated(source, out, records):
    document = open_document(source, FileSettings(), "eng_Latn", "ces_Latn")
    update = Update(Merge(read_output(document, out if records else None), records), None, False)
    if update.filling:
        update.filling.write(
            [f"Ω{text}" for text in update.filling.segments()], new := io.BytesIO()
        )
        out.write_bytes(new.getvalue())
        update.read(out)
    return update.records()


@pytest.mark.parametrize("suffix", ["json", "yml"])
def test_the_output_has_the_sources_values_after_every_change(suffix, tmp_path):
    chance, records = random.Random(1), []
    source, out = tmp_path / f"en.{suffix}", tmp_path / f"cs.{suffix}"
    for step in range(150):
        source.write_text(typed(content := tree(chance), suffix, chance))
        records = updated(source, out, records if step % 3 else [])
        plain = out.read_text().replace("Ω", "")
        assert (json.loads(plain) if suffix == "json" else yaml.safe_load(plain)["cs"]) == content
