"""Ten times the hostile input may cost a parser or a guard about ten times the work, not a hundred.

Work is the thread's CPU time, which other processes hardly move. Counting calls would be steadier,
but would miss a regular expression that backtracks. Each reader meets a seeded few of the units;
GROWTH=1000 tries them all.
"""

import contextlib
import gc
import io
import json
import os
import random
import time
from xml.sax.saxutils import escape

import pytest
from page_checks import docx_of
from segmenting import translate_segments

from pivotmt import InputError
from pivotmt.core.languages import resolve_language
from pivotmt.core.records import SentenceResult
from pivotmt.core.settings.files import FileSettings
from pivotmt.formats import FORMATS, open_document
from pivotmt.guards import GUARDS
from pivotmt.guards.checked_text import CheckedText
from pivotmt.models.llm.disagreement import differ_materially
from pivotmt.models.llm.replies import read_reply

TRIED = int(os.environ.get("GROWTH", "2"))
SIZE = int(os.environ.get("GROWTH_SIZE", "2000"))
MOST_GROWTH = 35
NEGLIGIBLE_SECONDS = 0.1

# Each is repeated. § counts upwards.
UNITS = [
    *" \n\t.!,:;-_*#@%$&/\\<>[](){}\"'`|«1aA=~狗\u0301\u200b😂",
    *["a ", "a\n", "a\n\n", "A. ", "Ja. ", "§ ", "§, ", "1.", "1 000 ", "§ kg ", "1万", "a-", "a."],
    *["<b>", "</b>", "<b>a</b> ", "<a ", "<!--", "<br/>", "<p>a</p>", "&a", "&amp;", "<answer>"],
    *["{a§} ", "{{", "%s ", "%(", "${", ":a ", "X§ ", "a@", "www.", "https://a.org/§ ", "\ue000"],
    *["{a, plural, other {", "{a, select, b {c} other {d}} ", "[a](", "[a](b) ", "![", "*a* "],
    *["**a", "`a` ", "> ", "- a\n", "| a ", "```\n", "# a\n", '"a" ', "(a) ", "Sure!\n"],
]  # fmt: skip


def repeated(unit, size):
    parts = (unit.replace("§", str(n + 13)) for n in range(size // (len(unit) + 2 * ("§" in unit))))
    return f"Ein {''.join(parts)}Hund"


def guards(text):
    changed = text.translate(str.maketrans("123a", "789o"))
    for source, output in [(text, changed), ("Ein Hund 25.", text), (text, "A dog.")]:
        pair = CheckedText(source, "deu_Latn"), CheckedText(output, "eng_Latn")
        for guard in GUARDS.values():
            guard(*pair)


def reply(text):
    item = {"source": ["deu_Latn", "Ein Hund. Er bellt."], "target": "eng_Latn"}
    for content in (text, text.removeprefix("Ein ")):
        read_reply({"reply": content}, item)
    differ_materially([text, "A dog."])


def segments(text):
    def echo(sentences):
        return [SentenceResult(one.text, one.text.upper(), "direct") for one in sentences]

    options = {"split": True, "preprocess": True, "moses_punctuation": True}
    for align in (None, lambda pairs: [[] for _ in pairs]):
        translate_segments([text], "deu_Latn", "eng_Latn", echo, align=align, **options)


def quoted(text):
    return json.dumps(text, ensure_ascii=False)


XLIFF = '<xliff version="1.2"><file source-language="de"><body>{}</body></file></xliff>'
UNIT = '<trans-unit id="{}"><source>{}</source></trans-unit>'
CUE = "{}\n00:00:01{}000 --> 00:00:02{}000\n{}\n\n"
# For each format: a file around some entries, and an entry with a number and a text.
LAYOUTS = {
    "text": ("{}", lambda n, text: f"{text}\n"),
    "csv": ("id,text\n{}", lambda n, text: '{},"{}"\n'.format(n, text.replace('"', '""'))),
    "tsv": ("id\ttext\n{}", lambda n, text: f"{n}\t{text}\n"),
    "jsonl": ("{}", lambda n, text: f'{{"text": {quoted(text)}}}\n'),
    "srt": ("{}", lambda n, text: CUE.format(n + 1, ",", ",", text)),
    "vtt": ("WEBVTT\n\n{}", lambda n, text: CUE.format(n + 1, ".", ".", text)),
    "po": ("{}", lambda n, text: f'msgctxt "{n}"\nmsgid {quoted(text)}\nmsgstr ""\n\n'),
    "xliff": (XLIFF, lambda n, text: UNIT.format(n, escape(text))),
    "json": ('{{{} "z": 1}}', lambda n, text: f'"k{n}": {quoted(text)},\n'),
    "arb": ('{{{} "z": "Ende"}}', lambda n, text: f'"k{n}": {quoted(text)},\n'),
    "yaml": ("{}", lambda n, text: f"k{n}: {quoted(text)}\n"),
    "docx": ("{}", lambda n, text: f"<w:p><w:r><w:t>{escape(text)}</w:t></w:r></w:p>"),
    "markdown": ("{}", lambda n, text: f"{text}\n\n"),
    "html": ("<html><body>{}</body></html>", lambda n, text: f"<p>{text}</p>\n"),
}


def round_trip(path, name, content):
    path.write_bytes(docx_of(content) if name == "docx" else content.encode())
    document = open_document(path, FileSettings(input_format=name), "deu_Latn", "ces_Latn")
    document.write([text.replace("Hund", "pes") for text in document.segments()], io.BytesIO())
    return document.count


def seconds(reader, text):
    gc.disable()
    start = time.thread_time()
    try:
        with contextlib.suppress(InputError):
            reader(text)
        return time.thread_time() - start
    finally:
        gc.enable()


def grows_badly(reader, make):
    small, large = make(SIZE), make(10 * SIZE)
    for _ in range(2):  # The first try may pay for an import, or for a busy cache.
        spent = seconds(reader, large)
        if spent < NEGLIGIBLE_SECONDS or spent < MOST_GROWTH * seconds(reader, small):
            return False
    return True


def offenders(reader, seed, always=()):
    units = [*always, *random.Random(seed).sample(UNITS, min(TRIED, len(UNITS)))]
    return [unit for unit in units if grows_badly(reader, lambda size, u=unit: repeated(u, size))]


def test_the_measure_notices_quadratic_work():
    assert grows_badly(lambda text: [text.count("b") for _ in text], lambda size: "b" * size)


@pytest.mark.parametrize(
    ("reader", "always"),
    [
        (guards, ["§ ", "{a§} "]),
        (reply, [" ", "<answer>", "Sure!\n", "French: "]),
        (segments, []),
        (resolve_language, []),
    ],
)
def test_a_text(reader, always):
    assert offenders(reader, reader.__name__, always) == []


@pytest.mark.parametrize("name", sorted(FORMATS.entries))
def test_a_file(name, tmp_path):
    frame, entry = LAYOUTS[name]

    def read(content):
        return round_trip(tmp_path / "file", name, content)

    def many(size):
        return frame.format("".join(entry(n, f"Ein Hund {n}.") for n in range(size // 20)))

    assert read(many(100)) >= 5
    assert not grows_badly(read, many)
    long_cue = ["a\n"] if name in ("srt", "vtt") else []
    assert offenders(lambda text: read(frame.format(entry(0, text))), name, long_cue) == []
    assert offenders(lambda text: read(frame.format(text)), f"bare {name}") == []
