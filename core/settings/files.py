"""Settings for reading users' files and preparing their text."""

from typing import Any, Literal, TypeAlias

from pydantic import field_validator

from .changes import DATA, FILES, OUTPUT, TRAINING
from .fields import Group, setting, split_commas
from .panels import COMPUTING, DECODING, TEXT, TRANSLATING

StringFormat: TypeAlias = Literal["auto", "plain", "markdown", "latex", "rst", "po4a", "vue"]
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|"}


class FileSettings(Group):
    split: bool = setting(True, TEXT, OUTPUT, only=TRANSLATING)
    """Split into sentences."""
    preprocess: bool = setting(True, TEXT, TRAINING, only=DECODING)
    """Protect placeholders and normalise punctuation."""
    string_format: StringFormat = setting("auto", TEXT, OUTPUT, only=TRANSLATING)
    """The syntax inside messages, cells and lines, if not as detected. `plain` has none."""
    input_format: str | None = setting(None, TEXT, FILES)
    """The input's format, if not as its name says: text, csv, markdown, po, xliff, json, ..."""
    encoding: str | None = setting(None, TEXT, FILES, *COMPUTING)
    """The encoding, such as cp1252, of any input, memory or glossary that is not Unicode."""
    column: str | None = setting(None, TEXT, FILES)
    """The column or JSON field to translate, or several, comma-separated. By default `text`."""
    target_column: str | None = setting(None, TEXT, FILES)
    """Keep `--column`, and fill the empty cells of this column or field. It may hold `{lang}`."""
    delimiter: str | None = setting(None, TEXT, FILES)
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

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, value: str | None) -> str | None:
        value = value and _DELIMITER_NAMES.get(value.lower(), value)
        if value is not None and (len(value) != 1 or value in '"\r\n'):
            raise ValueError("give one character other than a quote, or `tab`")
        return value
