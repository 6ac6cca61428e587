"""An output as it stands, read beside its source, so that it can be filled and not replaced."""

from collections.abc import Sequence
from pathlib import Path

from ...core.errors import InputError
from ...core.settings.files import FileSettings
from .. import format_of
from ..base import Document
from ..catalogs.keyed_messages import KeyedCatalog
from ..catalogs.po import PoDocument
from ..catalogs.xliff import XliffDocument
from ..tables.cells import CellDocument
from .base import CONTENTS, LAYOUT, WHOLE, Changes, Filling, Found, Known, Output, Unit
from .column import ColumnOutput
from .keyed import KeyedOutput
from .ordered import OrderedOutput
from .po import PoOutput
from .whole import WholeOutput
from .xliff import XliffOutput

__all__ = [
    "CONTENTS",
    "LAYOUT",
    "WHOLE",
    "Changes",
    "Filling",
    "Found",
    "Known",
    "Output",
    "Unit",
    "WholeOutput",
    "has_keys",
    "holds_its_source",
    "read_output",
]


def read_output(document: Document, path: Path | None, known: Sequence[Known] = ()) -> Output:
    """The file at `path` as a translation of `document`. With None, there is no output yet.

    `known` is what the record says of it, which a file without keys needs to be understood.
    Raises `InputError` if the file cannot be read.
    """
    if kind := _kind_with_keys(document):
        return kind(document, path)
    if path is None:
        return OrderedOutput(document)
    current = {one.key: one.hash for one in known if not one.is_past}
    if (
        WHOLE in current
        and (whole := WholeOutput(document, path)).found[WHOLE].hash == current[WHOLE]
    ):
        return whole
    if output := OrderedOutput.read(document, path, known):
        return output
    if current.keys() - {WHOLE}:
        raise InputError(f"{path} can no longer be read. Repair it, and save it as UTF-8.")
    return WholeOutput(document, path)


def has_keys(document: Document) -> bool:
    return _kind_with_keys(document) is not None


def holds_its_source(path: Path, settings: FileSettings) -> bool:
    """Whether translations stand beside their sources, so that the file can be filled in place."""
    name = settings.input_format or format_of(path)
    if name in ("csv", "tsv", "jsonl"):
        return settings.target_column is not None
    return name in ("po", "xliff", "xlf") and path.suffix.lower() != ".pot"


def _kind_with_keys(document: Document) -> type | None:
    if isinstance(document, CellDocument):
        return ColumnOutput if document.settings.target_column else None
    kinds = {KeyedCatalog: KeyedOutput, PoDocument: PoOutput, XliffDocument: XliffOutput}
    return next((kind for own, kind in kinds.items() if isinstance(document, own)), None)
