"""A private copy of an input, read as lines any number of times.

The copy lets a pipe be read twice, and keeps a long run aligned if someone edits the file.
"""

import codecs
import io
import re
import sys
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import nullcontext
from functools import cached_property
from itertools import filterfalse
from pathlib import Path
from typing import BinaryIO, cast

from ..core.decoding import decode
from ..core.errors import InputError

MAX_LINE_CHARACTERS = 32_000_000
MAX_WHOLE_BYTES = 100_000_000
_BLOCK_BYTES = 1 << 16
_IN_MEMORY_BYTES = 1 << 20
# Exports from fixed-width fields leave these after a line's or a cell's text.
_NUL_PADDING = re.compile(r'(?<=[^\0])\0++(?=[,;\t|"\r]|$)')
_CONFLICT_MARKER = re.compile(r"(?:<{7}|>{7})(?: |$)")
_SIGNATURES = {
    b"%PDF-": "a PDF",
    b"PK\x03\x04": "a ZIP archive, or a Word or Excel file",
    b"\xd0\xcf\x11\xe0": "a Word or Excel file",
    b"\x1f\x8b": "a gzip archive",
    (b"\x89PNG", b"\xff\xd8\xff", b"GIF89a"): "an image",
}
_EXPORT = "Save or export it as text, CSV, HTML or a Word file named .docx."
_TOO_LONG = (
    f"a line is over the limit of {MAX_LINE_CHARACTERS:,} characters. Break it into several."
)


class Source:
    def __init__(
        self,
        name: str,
        stream: BinaryIO,
        encoding: str | None,
        declaration: re.Pattern[bytes] | None = None,
        is_binary: bool = False,
    ) -> None:
        """`declaration` finds the encoding that the file states. A binary file is not decoded."""
        self.name = name
        self._copy = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._copy.close)
        self._fill(stream, is_binary)
        self.notes: list[str] = []
        self.is_guessed = False
        """Whether nothing told the encoding. The file must then never be written back."""
        if is_binary:
            return
        named = _codec_name(encoding) if encoding else None
        self.declared = self._declared(declaration)
        self.encoding = self._choose_encoding(named or self.declared)
        self._check_encoding(self.encoding)
        self._separator = "\n" if any("\n" in text for text in self._texts()) else "\r"

    @classmethod
    def read(
        cls,
        path: Path | None,
        encoding: str | None,
        declaration: re.Pattern[bytes] | None = None,
        is_binary: bool = False,
    ) -> "Source":
        name = "standard input" if path is None else str(path)
        try:
            with nullcontext(sys.stdin.buffer) if path is None else open(path, "rb") as stream:
                return cls(name, stream, encoding, declaration, is_binary)
        except FileNotFoundError:
            raise InputError(f"Cannot read {name}: there is no such file.") from None
        except OSError as error:
            raise InputError(f"Cannot read {name}: {error.strerror}.") from None

    @classmethod
    def of_text(cls, text: str) -> "Source":
        try:
            return cls("the text", io.BytesIO(text.encode() or b"\n"), "utf-8")
        except UnicodeEncodeError:
            raise InputError(
                "The text is not valid Unicode. Set the terminal to UTF-8, or give a file."
            ) from None

    def error(self, line: int, problem: str) -> InputError:
        return InputError(f"{self.name}, line {line}: {problem}")

    def refuse_conflicts(self) -> None:
        """For a file that a team keeps in git, where both sides of a conflict would be read."""
        for number, line in enumerate(self.lines(), 1):
            if _CONFLICT_MARKER.match(line):
                raise self.error(
                    number, "it is one of git's conflict markers. Resolve the conflict first."
                )

    @cached_property
    def line_end(self) -> str:
        """CRLF if the first line ends so, and else LF."""
        first = next((text for text in self._texts() if "\n" in text), "")
        return "\r\n" if first.partition("\n")[0].endswith("\r") else "\n"

    def text(self) -> str:
        """The whole file exactly as typed, with its line ends and any byte-order mark."""
        if self._copy.seek(0, io.SEEK_END) > MAX_WHOLE_BYTES:
            raise InputError(
                f"{self.name} is over the limit of {MAX_WHOLE_BYTES // 10**6} MB for a format "
                "that is read whole. Split it into several files."
            )
        return "".join(codecs.iterdecode(self._blocks(), self.encoding.removesuffix("-sig")))

    def stream(self) -> BinaryIO:
        """The bytes, for one reader at a time, who must not close them."""
        self._copy.seek(0)
        return cast(BinaryIO, self._copy)

    def lines(self) -> Iterator[str]:
        """Each line without its end. U+2028, form feeds and the like stay inside their line."""
        return (line for line, _ in self.lines_and_ends())

    def lines_and_ends(self) -> Iterator[tuple[str, str]]:
        """Each line with the end to write after it: CRLF if it was typed so, and else LF."""
        number, pending = 1, []
        for text in self._texts():
            *ended, rest = text.split(self._separator)
            if ended:
                ended[0] = "".join([*pending, ended[0]])
                pending = []
            for line in ended:
                yield self._clean(number, line), "\r\n" if line.endswith("\r") else "\n"
                number += 1
            pending.append(rest)
            if sum(map(len, pending)) > MAX_LINE_CHARACTERS:
                raise self.error(number, _TOO_LONG)
        # Old DOS programs end a file with Ctrl-Z.
        if last := self._clean(number, "".join(pending).removesuffix("\x1a")):
            yield last, self.line_end

    def _clean(self, number: int, line: str) -> str:
        if "\0" in line and "\0" in (line := _NUL_PADDING.sub("", line)):
            raise self.error(
                number, "it holds a NUL byte, so the file is binary or damaged. Save it as text."
            )
        # Joining files leaves byte-order marks at the start of later lines too.
        return line.rstrip("\r").lstrip("\ufeff")

    def _declared(self, declaration: re.Pattern[bytes] | None) -> str | None:
        """The code page that the file states, if it can be read in that. Editors leave it stale."""
        if not (found := declaration and declaration.search(next(self._blocks(), b""))):
            return None
        try:
            name = _codec_name(found[1].decode("ascii", "replace"))
            if name.startswith("utf"):
                return None
            self._check_encoding(name)
        except InputError:
            return None
        return name

    def _choose_encoding(self, named: str | None) -> str:
        sample = self._sample()
        found = decode(sample.removesuffix(b"\x1a"))
        # One --encoding serves a whole folder, and must not garble the Unicode files in it.
        if found and not found.guessed:
            # Plain ASCII may also be the bytes of a named encoding, such as ISO-2022-JP.
            is_ascii = found.encoding == "utf-8" and sample.isascii()
            if not (named and is_ascii and sample.decode(named, "replace") != sample.decode()):
                return self._with_byte_order(found.encoding)
        if named and (found or "\ufffd" not in sample.decode(named, "replace")):
            return {"utf-16": "utf-16-le", "utf-32": "utf-32-le"}.get(named, named)
        if found is None:
            raise InputError(f"{self.name} is a binary file, not text. {_EXPORT}")
        # UTF-8 with a few damaged bytes is refused: as a code page, all of it would be garbled.
        as_utf8 = sample.decode("utf-8", "replace")
        if sum(not letter.isascii() for letter in as_utf8) >= 2 * as_utf8.count("\ufffd"):
            self._check_encoding("utf-8")
        self.is_guessed = True
        example = next((word for word in found.text.split() if not word.isascii()), "")
        self.notes.append(
            f"{self.name} is not UTF-8, so its encoding was guessed to be {found.encoding} "
            f"(giving {example[:30]!r}). If that is wrong, name it with --encoding."
        )
        return found.encoding

    def _with_byte_order(self, encoding: str) -> str:
        """UTF-16 and UTF-32 named so that the mark is read as a character, and can be copied."""
        if encoding not in ("utf-16", "utf-32"):
            return encoding
        return encoding + ("-le" if next(self._blocks()).startswith(codecs.BOM_LE) else "-be")

    def _sample(self) -> bytes:
        """Whole lines from where the file stops being plain ASCII, so memory stays bounded."""
        plain = (block.isascii() and b"\0" not in block for block in self._blocks())
        self._copy.seek(_BLOCK_BYTES * next((n for n, yes in enumerate(plain) if not yes), 0))
        sample, rest = self._copy.read(2 * _BLOCK_BYTES), self._copy.readline()
        if b"\0" in sample:  # In UTF-16 and UTF-32, `readline` stops before the line feed's zeros.
            return sample + rest + bytes(-len(rest) % 4)
        # Lines of plain ASCII tell nothing, and would crowd out those that do.
        return b"".join(filterfalse(bytes.isascii, (sample + rest).splitlines(True))) or sample

    def _check_encoding(self, encoding: str) -> None:
        line = 1
        try:
            for text in codecs.iterdecode(self._blocks(), encoding):
                line += text.count("\n")
        except UnicodeDecodeError as error:
            raise self.error(
                line + error.object[: error.start].count(b"\n"),
                f"this is not valid {encoding.removesuffix('-sig')}. Repair the line, or name the "
                "right encoding with --encoding.",
            ) from None

    def _fill(self, stream: BinaryIO, is_binary: bool) -> None:
        block = stream.read(_BLOCK_BYTES)
        kind = next((kind for mark, kind in _SIGNATURES.items() if block.startswith(mark)), "")
        if kind and not is_binary:
            raise InputError(f"{self.name} is a binary file ({kind}), not text. {_EXPORT}")
        unbroken = 0
        while block:
            unbroken = 0 if b"\n" in block or b"\r" in block else unbroken + len(block)
            if unbroken > 4 * MAX_LINE_CHARACTERS:
                raise InputError(f"{self.name}: {_TOO_LONG}")
            try:
                self._copy.write(block)
            except OSError as error:
                raise InputError(
                    f"Cannot copy {self.name} to {tempfile.gettempdir()}: {error.strerror}. "
                    "Free some space, or set TMPDIR to another folder."
                ) from None
            block = stream.read(_BLOCK_BYTES)

    def _blocks(self) -> Iterator[bytes]:
        offset = 0
        while True:
            with self._lock:
                self._copy.seek(offset)
                block = self._copy.read(_BLOCK_BYTES)
            if not block:
                return
            offset += len(block)
            yield block

    def _texts(self) -> Iterator[str]:
        return codecs.iterdecode(self._blocks(), self.encoding)


def _codec_name(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(
            f"Unknown encoding {encoding!r}. Give --encoding a name such as utf-8 or cp1252."
        ) from None
    name = codecs.lookup(encoding).name
    # Files said to be Latin-1 are nearly always Windows-1252, which adds € and curly quotes.
    return "cp1252" if name == "iso8859-1" else name
