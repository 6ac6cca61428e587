"""Translating a file of messages with a function in the model's place."""

import io
import re
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st

from pivotmt.core.languages import resolve_language
from pivotmt.core.settings.files import FileSettings
from pivotmt.formats import open_document

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)

CODE = re.compile(r"<[^<>]*>|\{\{.*?\}\}|%?\{[^{}]*\}|%(?:\(\w+\)|-)?\w|\$\w+|&\w+;")
"""The variables and tags of the test files, found without the product's help."""
_SIGNS = [
    *"\"'\\{}[]#%&<>|*!@`,:-?=é字😀\n\t\x7f\u2028",
    " #",
    ": ",
    "- ",
    "]]>",
    "---",
    "true",
    "1",
]
with_syntax = (
    st.lists(st.sampled_from([*_SIGNS, "word", " "]), min_size=1, max_size=12)
    .map(lambda parts: "".join(parts).strip())
    .filter(bool)
)
"""Translations that hold the syntax of every format."""


def shout(text):
    """Changes every word, and leaves codes and numbers."""
    parts = re.split(f"({CODE.pattern})", text)
    return "".join(part if index % 2 else part.swapcase() for index, part in enumerate(parts))


class Translated:
    """`content` saved under `name`, and translated by `change`."""

    def __init__(self, name, content, to, change=shout, source="en", **settings):
        self.name = name
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, name)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            languages = map(resolve_language, (source, to))
            self.document = open_document(path, FileSettings(**settings), *languages, to)
        self.segments = list(self.document.segments())
        self.keys = list(self.document.keys())
        out = io.BytesIO()
        self.document.write(map(change, self.segments), out)
        self.data = out.getvalue()

    @property
    def text(self):
        return self.data.decode()

    def read_back(self):
        """What the output holds, as translations of the segments. Spare ones leave no trace."""
        found = self._read(self.data)
        sources = self.segments if found.sources is None else found.sources
        places = enumerate(zip(found.translations, sources, strict=True))
        return [found.adopt(text, place, source) for place, (text, source) in places if source]

    def edits(self, edited, now=None):
        """The entries that a memory takes from an edited output. None if it cannot hold them.

        `now` is the source's translation if the source has changed since.
        """
        written, found = self._read(self.data), (now or self)._read(edited.encode())
        if found is None or found.frame != written.frame:
            return None
        entries = {}
        sources = self.segments if written.sources is None else written.sources
        rows = zip(sources, written.translations, found.translations, strict=True)
        for place, (source, before, text) in enumerate(rows):
            if text != before:
                entries[source] = found.adopt(text, place, source)
                entries.update(filter(None, [found.spare(place, source)]))
        return None if "" in entries else entries

    def _read(self, data):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, self.name)
            path.write_bytes(data)
            return self.document.read_back(path)
