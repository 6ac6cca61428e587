"""DOCX: a segment per paragraph of the text, tables, headers, footers, notes and text boxes."""

import re
import shutil
import tempfile
import zipfile
import zlib
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from copy import copy
from functools import partial
from itertools import islice
from typing import BinaryIO

from ...core.errors import InputError
from ..base import Document, Slot
from ..passages import Passage, as_edits, markup_of
from ..source import MAX_WHOLE_BYTES
from ..splicing import edited_text, splice
from ..xml_tree import Element, parse_xml
from .word_paragraphs import WordReader
from .word_xml import language_edits, setting_of

MAX_ENTRIES = 10_000
MAX_UNPACKED_BYTES = 2_000_000_000
# In the order of their segments. Styles hold no prose, but state the language.
_ROLES = ("main", "footnotes", "endnotes", "header", "footer", "styles")
_CONTENT_TYPE = re.compile(rf".*word.*\.({'|'.join(_ROLES)})\+xml")
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    KeyError,
    NotImplementedError,
    RuntimeError,
    ValueError,
)
_UNTRANSLATED = {"charts": re.compile("word/charts/"), "diagrams": re.compile("word/diagrams/")}
_SHOWN = ("tbl", "tr", "tc", "drawing", "pict", "commentReference", "ins", "del")


class DocxDocument(Document):
    """Only the XML parts that change are written anew. Every other entry keeps its bytes."""

    is_binary = True

    def prepare(self) -> None:
        self._changed: dict[str, list[str | Slot]] = {}
        self._encodings: dict[str, str] = {}
        self._frame: list[object] = []
        self._read_bytes = 0
        try:
            with zipfile.ZipFile(self.source.stream()) as archive:
                self._check(archive)
                for name in self._text_parts(archive):
                    self._read_part(archive, name)
                self._note_what_stays(archive.namelist())
        except InputError:
            raise
        except _DAMAGE:
            raise InputError(
                f"{self.source.name} is not a Word document that can be read: it is damaged, has a "
                "password, or is in the old .doc format. Open it, and save it again as .docx."
            ) from None

    def parts(self) -> Iterator[str | Slot]:
        return (part for parts in self._changed.values() for part in parts)

    def frame(self) -> str:
        return repr(self._frame)

    def write(self, translations: Iterable[str], out: BinaryIO) -> None:
        filled = self._filled(translations)
        new = {
            name: "".join(islice(filled, len(parts))).encode(self._encodings[name])
            for name, parts in self._changed.items()
        }
        next(filled, None)  # It checks that no translation is left over.
        # Written to a pipe, an archive would get a form that some programs cannot read.
        with tempfile.TemporaryFile() as draft:
            with (
                zipfile.ZipFile(self.source.stream()) as old,
                zipfile.ZipFile(draft, "w") as archive,
            ):
                is_same = all(old.read(name) == data for name, data in new.items())
                for entry in [] if is_same else old.infolist():
                    if entry.filename in new:
                        archive.writestr(copy(entry), new[entry.filename])
                        continue
                    with old.open(entry) as content, archive.open(copy(entry), "w") as place:
                        shutil.copyfileobj(content, place)
            draft.seek(0)
            shutil.copyfileobj(self.source.stream() if is_same else draft, out)

    def _check(self, archive: zipfile.ZipFile) -> None:
        # zipfile stops at the size that an entry states, so these sizes can be trusted.
        entries = archive.infolist()
        if len(entries) > MAX_ENTRIES:
            raise self._too_large(f"{MAX_ENTRIES:,} entries")
        if sum(entry.file_size for entry in entries) > MAX_UNPACKED_BYTES:
            raise self._too_large(f"{MAX_UNPACKED_BYTES // 10**9} GB when unpacked")
        is_usual = (
            one.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for one in entries
        )
        if not all(is_usual) or archive.testzip():
            raise zipfile.BadZipFile

    def _text_parts(self, archive: zipfile.ZipFile) -> list[str]:
        entries = {name.lower(): name for name in archive.namelist()}
        types = parse_xml(self._text_of(archive, entries["[content_types].xml"]), self.source.name)
        found = sorted(
            (_ROLES.index(role[1]), entries[name])
            for part in types.elements("Override")
            if (role := _CONTENT_TYPE.fullmatch(part.attributes.get("ContentType", "")))
            and (name := part.attributes.get("PartName", "").lower().lstrip("/")) in entries
        )
        if not found or found[0][0]:  # Some programs give the main part's type as that of all XML.
            found.insert(0, (0, entries["word/document.xml"]))
        return [name for _, name in found]

    def _text_of(self, archive: zipfile.ZipFile, name: str) -> str:
        self._read_bytes += archive.getinfo(name).file_size
        if self._read_bytes > MAX_WHOLE_BYTES:
            raise self._too_large(f"{MAX_WHOLE_BYTES // 10**6} MB of XML")
        data = archive.read(name)
        # The format allows only these, and UTF-16 has a mark.
        encoding = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}.get(data[:2], "utf-8")
        self._encodings[name] = encoding
        return data.decode(encoding)

    def _read_part(self, archive: zipfile.ZipFile, name: str) -> None:
        text, label = self._text_of(archive, name), f"{self.source.name} ({name})"
        root = parse_xml(text, label)
        if self.target and (edits := list(language_edits(text, root, self, self.target))):
            text = edited_text(text, edits)
            del root
            root = parse_xml(text, label)
        passages = list(WordReader(text).passages(root))
        self._frame += _frame_of(root, passages)
        # The XML is one long line, so a paragraph's number in its part says where it is.
        starts = [paragraph.start for paragraph in root.descendants("p")]
        part_name = name.rpartition("/")[2].removesuffix(".xml")
        self._changed[name] = [
            part._replace(key=f"{part_name}:{part.line}") if isinstance(part, Slot) else part
            for part in splice(text, as_edits(passages, partial(bisect_right, starts)))
        ]

    def _note_what_stays(self, names: list[str]) -> None:
        found = [kind for kind, part in _UNTRANSLATED.items() if any(map(part.match, names))]
        if found:
            self.notes.append(f"{self.source.name}: {' and '.join(found)} are not translated.")

    def _too_large(self, limit: str) -> InputError:
        return InputError(f"{self.source.name} is over the limit of {limit}. Split the document.")


def _frame_of(root: Element, passages: list[Passage]) -> Iterator[object]:
    """Word rewrites all the XML when it saves, so this holds only what a reader sees."""
    for element in root.descendants("pStyle", "jc", *_SHOWN):
        if root.name != "styles":
            yield element.name, setting_of(element)
    for passage in passages:
        if passage.source is None:
            yield "".join(
                fragment.value for fragment in passage.fragments if fragment.kind == "text"
            )
        yield [value for value in markup_of(passage) if not value.startswith("bookmark")]
