"""Settings for reading users' files and preparing their text."""

import re
from typing import Any, Literal, TypeAlias

from pydantic import field_validator

from .changes import DATA, FILES, NOTHING, OUTPUT, TRAINING
from .fields import Group, Names, PathOrAddress, setting, split_commas
from .panels import COMPUTING, DECODING, TEXT, TRANSLATING

StringFormat: TypeAlias = Literal[
    "auto", "plain", "markdown", "html", "latex", "rst", "po4a", "vue"
]
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|"}


class FileSettings(Group):
    split: bool = setting(True, TEXT, OUTPUT, only=TRANSLATING)
    """Split into sentences."""
    preprocess: bool = setting(True, TEXT, TRAINING, only=DECODING)
    """Protect placeholders and normalise punctuation."""
    string_format: StringFormat = setting("auto", TEXT, OUTPUT, only=TRANSLATING)
    """The syntax inside messages, cells and lines, if not as detected. `plain` has none."""
    input_format: str | None = setting(None, TEXT, FILES, "check")
    """The input's format, if not as its name says: text, csv, markdown, po, xliff, json, ..."""
    encoding: str | None = setting(None, TEXT, FILES, *COMPUTING)
    """The encoding, such as cp1252, of any input, memory or glossary that is not Unicode."""
    column: str | None = setting(None, TEXT, FILES, "check")
    """What to translate, as in `title,messages[].content`. By default the column `text`."""
    target_column: str | None = setting(None, TEXT, FILES, "check")
    """Keep `--column`, and fill the empty cells of this column or field. It may hold `{lang}`."""
    skip: Names = setting((), TEXT, FILES)
    """Leave the turns or rows in which a field has this value, as in `role=system`."""
    quality_columns: bool = setting(False, TEXT, FILES, only=("translate",))
    """Give each row of a data set its `pivotmt_flags` and `pivotmt_confidence`."""
    rejects: PathOrAddress | None = setting(None, TEXT, NOTHING, only=("translate",))
    """Move a data set's flagged rows to this file or folder."""
    shard: str | None = setting(None, TEXT, NOTHING, only=("translate",))
    """Do one share of a data set, as `I/N` from 1: `3/8` is the third of eight."""
    delimiter: str | None = setting(None, TEXT, FILES, "check")
    """What separates a table's cells (one character, or `tab`), if not as detected."""
    skip_rows: int | None = setting(None, TEXT, FILES, ge=0)
    """How many lines stand above a table's header, if not as detected. They are kept."""
    header: bool = setting(True, TEXT, FILES)
    """Whether a table has a header. Without one, `--column` is a number, from 1."""
    escape_formulas: bool = setting(False, TEXT, FILES, only=("translate",))
    """Put `'` before every cell of a table that a spreadsheet would run as a formula."""
    unwrap: bool | None = setting(None, TEXT, FILES)
    """Translate plain text by paragraph, not by line. By default, if it is plainly hard-wrapped."""
    source_languages: dict[str, str] = setting({}, TEXT, DATA, only=("translate",))
    """For a folder: source languages by glob, as in `'*.fr.txt=fr'`. The first match wins."""

    @property
    def string_syntax(self) -> StringFormat:
        """The syntax to look for in strings. Without `preprocess`, none is guessed."""
        is_off = self.string_format == "auto" and not self.preprocess
        return "plain" if is_off else self.string_format

    @field_validator("column", "target_column", mode="before")
    @classmethod
    def _column_as_text(cls, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return ",".join(map(str, value))
        return str(value) if isinstance(value, int) else value

    @field_validator("source_languages", mode="before")
    @classmethod
    def _pairs_as_mapping(cls, value: Any) -> Any:
        items = split_commas(value)
        if not isinstance(items, tuple) or not all(isinstance(item, str) for item in items):
            return value
        pairs = [item.rpartition("=") for item in items]
        if not all(pattern and language for pattern, _, language in pairs):
            raise ValueError("give GLOB=LANGUAGE, as in '*.fr.txt=fr,*.cs.txt=cs'")
        return {pattern: language for pattern, _, language in pairs}

    @field_validator("skip")
    @classmethod
    def _fields_with_values(cls, value: tuple[str, ...]) -> tuple[str, ...]:
        if not all(one.find("=") > 0 for one in value):
            raise ValueError("give FIELD=VALUE, or several, as in role=system,role=tool")
        return value

    @field_validator("shard")
    @classmethod
    def _one_of_several(cls, value: str | None) -> str | None:
        found = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", value or "")
        if value is not None and not (found and 1 <= int(found[1]) <= int(found[2])):
            raise ValueError("give I/N, where I counts from 1 to N, as in 3/8")
        return value

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, value: str | None) -> str | None:
        value = value and _DELIMITER_NAMES.get(value.lower(), value)
        if value is not None and (len(value) != 1 or value in '"\r\n'):
            raise ValueError("give one character other than a quote, or `tab`")
        return value
