"""Whether reading and writing each format takes time and memory in proportion to a file's size.

    python benchmarks/documents.py [--units 300] [FORMAT...]

Each format is timed on a generated file, and on one ten times as large, with a stand-in translator
that changes every segment. Linear growth gives ratios near 10. Memory is Python's own, at its peak.
"""

import argparse
import io
import json
import tempfile
import time
import tracemalloc
import zipfile
from collections.abc import Callable
from pathlib import Path

from pivotmt.core.settings.files import FileSettings
from pivotmt.formats import open_document

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
PLURAL = "{n, plural, one {# dog runs} other {# dogs run}} in park"
# For each suffix: a file's start, what it repeats with a new number for each `@`, and its end.
SAMPLES = {
    "md": (
        "---\ntitle: Dogs\n---\n",
        "## Café @\n\nA **big dog** runs to [gate @] with `code`,\n{{ name }} and a note.[^@]\n\n"
        "- ![A cat](@.png)\n\n| Name | Age |\n|---|---|\n| Dog @ | 3 |\n\n```\ncode\n```\n\n"
        "[gate @]: /@\n[^@]: Note @.\n\n",
        "",
    ),
    "html": (
        '<!DOCTYPE html><html lang="en"><body>',
        '<h2>Café @</h2><p>A <b>big dog</b> runs to <a href="/@" title="Gate @">the gate</a> with\n'
        '<code>code</code> &amp; a cat.<ul><li><img alt="A cat" src="@.png"></ul>\n',
        "</body></html>",
    ),
    "docx": (
        f'<w:document xmlns:w="{WORD}"><w:body>',
        '<w:p><w:r><w:t xml:space="preserve">In café @, a </w:t></w:r><w:r><w:rPr><w:b/></w:rPr>'
        '<w:t>big dog</w:t></w:r><w:bookmarkStart w:id="@" w:name="a@"/><w:bookmarkEnd w:id="@"/>'
        '<w:hyperlink w:anchor="a@"><w:r><w:t>runs.</w:t></w:r></w:hyperlink></w:p>',
        "</w:body></w:document>",
    ),
    "pot": (
        'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n\n',
        '#: a.py:@\nmsgid "Hello %s in café @"\nmsgstr ""\n\n'
        'msgid "%d dog in zoo @"\nmsgid_plural "%d dogs in zoo @"\nmsgstr[0] ""\nmsgstr[1] ""\n\n',
        "",
    ),
    "xlf": (
        '<xliff version="1.2"><file source-language="en"><body>\n',
        '<trans-unit id="@"><source>A <g id="1">big dog</g> in café @</source></trans-unit>\n',
        "</body></file></xliff>",
    ),
    "json": (
        "{",
        '"a@": {"hi": "Hi {{name}} in café @", "b_one": "A dog", "b_other": "{{count}} dogs"},\n',
        '"last": "Bye"}',
    ),
    "arb": ("{", f'"a@": {json.dumps(PLURAL + " @")},\n', '"last": "Bye"}'),
    "yml": (
        "en:\n",
        "  a@:\n    hi: Hi %{name} in café @\n    b:\n      one: A dog\n      other: Many dogs\n",
        "",
    ),
}


def save_sample(folder: Path, suffix: str, units: int) -> Path:
    start, unit, end = SAMPLES[suffix]
    text = start + "".join(unit.replace("@", str(number)) for number in range(units)) + end
    path = folder / f"{units}.{suffix}"
    if suffix == "docx":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("[Content_Types].xml", "<Types/>")
            archive.writestr("word/document.xml", text)
    else:
        path.write_text(text, "utf-8")
    return path


def translate(path: Path) -> int:
    document = open_document(path, FileSettings(), "eng_Latn", "ces_Latn")
    document.write((f"Ano {segment}" for segment in document.segments()), io.BytesIO())
    return document.count


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def measure(path: Path) -> tuple[int, float, float]:
    """Segments, the least CPU seconds of three runs, and megabytes."""
    fastest = min(seconds(lambda: translate(path)) for _ in range(3))
    tracemalloc.start()
    count = translate(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return count, fastest, peak / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", default=list(SAMPLES))
    parser.add_argument("--units", type=int, default=300)
    options = parser.parse_args()
    print("| Format | Large file | Segments | Seconds | Memory | Time ratio | Memory ratio |")
    print("| --- " * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for suffix in options.formats:
            small, large = (save_sample(Path(folder), suffix, options.units * n) for n in (1, 10))
            (_, small_time, small_memory), (count, taken, memory) = measure(small), measure(large)
            print(
                f"| {suffix} | {large.stat().st_size // 1000} kB | {count} | {taken:.2f} "
                f"| {memory:.0f} MB | {taken / small_time:.1f} | {memory / small_memory:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
