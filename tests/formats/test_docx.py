import io
import random
import shutil
import subprocess
import zipfile
from collections import Counter
from xml.etree import ElementTree

import pytest
from page_checks import (
    TOKEN,
    WORD,
    W,
    change_every_word,
    docx_entries,
    docx_of,
    docx_paragraphs,
    page,
    scramble,
    written,
)

from pivotmt.core.errors import InputError
from pivotmt.formats.word import word_file


def run(text, properties=""):
    return in_run(f'<w:t xml:space="preserve">{text}</w:t>', properties)


def in_run(xml, properties=""):
    return f"<w:r>{properties and f'<w:rPr>{properties}</w:rPr>'}{xml}</w:r>"


def field(code, shown):
    begin, separate, end = (
        in_run(f'<w:fldChar w:fldCharType="{edge}"/>') for edge in ("begin", "separate", "end")
    )
    return begin + in_run(f"<w:instrText>{code}</w:instrText>") + separate + shown + end


def paragraph(*content):
    return f"<w:p>{''.join(content)}</w:p>"


BOLD = "<w:b/>"
START, END = '<w:bookmarkStart w:id="1" w:name="a"/>', '<w:bookmarkEnd w:id="1"/>'
BUSY = paragraph(
    *[run("A b"), START, run("ig "), run("bl", BOLD), END, run("ack", BOLD), run(" dog on ")],
    *[field("PAGE", run("7")), run(" reads "), field('HYPERLINK "https://a.org"', run("this"))],
    in_run('<w:t xml:space="preserve"> and</w:t><w:br/><w:t>then</w:t><w:tab/>'),
    *[f'<w:hyperlink w:anchor="a">{run("that ")}{run("too", "<w:i/>")}</w:hyperlink>', run(".")],
)
BUSY_END = "and<n6/>then\t<g7>that <g8>too</g8></g7>."
DELETED = f"<w:del>{in_run('<w:delText>cat</w:delText>')}</w:del>"
TEXT_BOX = f"<w:pict><w:txbxContent>{paragraph(run('In'))}</w:txbxContent></w:pict>"
PICTURE = '<w:drawing><inline><docPr name="Picture" descr="A dog"/></inline></w:drawing>'


def markup(data):
    """All but the runs, which a translation cuts anew."""
    roots = (
        ElementTree.fromstring(xml) for name, xml in docx_entries(data).items() if "word/" in name
    )
    skipped = {f"{W}{name}" for name in ("r", "t", "rPr", "proofErr", "lastRenderedPageBreak")}

    def walk(element):
        if element.tag not in skipped:
            yield element.tag, str(element.attrib), element.text
        for child in element if element.tag != f"{W}rPr" else ():
            yield from walk(child)

    return [found for root in roots for found in walk(root)]


@pytest.mark.parametrize("name", ["formatting", "tables", "footnotes"])
def test_real_files(shared, name):
    data = (shared / f"documents/docx/{name}.docx").read_bytes()
    assert written(page("docx", data, "eng_Latn")) == data
    old, new = docx_entries(data), docx_entries(written(page("docx", data)))
    styles = [name for name in old if old[name] != new[name]]
    assert (list(new), styles) == (list(old), ["word/styles.xml"])
    assert b'<w:lang w:val="de"' in new["word/styles.xml"]

    output = written(page("docx", data), change_every_word)
    assert markup(output) == markup(data)
    for before, after in zip(docx_paragraphs(data), docx_paragraphs(output), strict=True):
        assert all("Ж" in word for word in WORD.findall("".join(sign for sign, _ in after)))
        letters = [[one for one in each if one[0] not in "Ж "] for each in (before, after)]
        assert letters[0] == letters[1]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (BUSY, [f"A b<m1/>ig <g2>bl<m3/>ack</g2> dog on <x4/> reads <g5>this</g5> {BUSY_END}"]),
        (paragraph(run("A d"), "<w:proofErr/>", run("og", '<w:lang w:val="en"/>')), ["A dog"]),
        (paragraph(run(" All", BOLD), run(" bold ", BOLD)), ["All bold"]),
        (paragraph(run("Run "), run("ls", '<w:rStyle w:val="VerbatimChar"/>')), ["Run <x1/>"]),
        (paragraph('<w:pPr><w:pStyle w:val="SourceCode"/></w:pPr>', run("let it be")), []),
        (paragraph(run("A "), DELETED, f"<w:ins>{run('dog')}</w:ins>"), ["A <m1/><g2>dog</g2>"]),
        (paragraph(f"<w:sdt><w:sdtPr/><w:sdtContent>{run('Hi')}</w:sdtContent></w:sdt>"), ["Hi"]),
        (paragraph(run("Out"), in_run(TEXT_BOX)), ["In", "Out"]),
        (paragraph(in_run(PICTURE)), ["A dog"]),
        (paragraph(field("TOC", run("One") + "</w:p><w:p>" + run("Two"))), ["One", "Two"]),
    ],
)
def test_what_reaches_the_model(body, expected):
    data = docx_of(body)
    document = page("docx", data, "eng_Latn")
    assert list(document.segments()) == expected
    assert written(document) == data
    output = written(document, change_every_word)
    assert [one[0] for one in markup(output)] == [one[0] for one in markup(data)]
    assert list(page("docx", output).segments()) == list(map(change_every_word, expected))


def test_syntax_in_a_translation_stays_text_and_ranges_stay_in_order():
    data, chance = docx_of(BUSY), random.Random(0)
    document = page("docx", data)
    for _ in range(200):
        new = scramble(next(document.segments()), chance).replace("\t", "\x0b")
        output = written(document, lambda _, new=new: new)
        assert Counter(markup(output)) == Counter(markup(data))
        seen = "".join(sign for sign, _ in docx_paragraphs(output)[0]).replace("7", "")
        assert "".join(seen.split()) == "".join(TOKEN.sub("", new).split())
        xml = docx_entries(output)["word/document.xml"].decode()
        assert xml.index(START) < xml.index(END)


def test_the_direction_becomes_the_targets():
    body = paragraph('<w:pPr><w:keepNext/><w:jc w:val="left"/></w:pPr>', run("Dog", BOLD))
    arabic = written(page("docx", docx_of(body, styles='<w:lang w:val="en"/>'), "arb_Arab"))
    xml = b"".join(docx_entries(arabic).values()).decode()
    assert "<w:keepNext/><w:bidi/><w:jc" in xml
    assert "<w:b/><w:bCs/><w:rtl/>" in xml
    assert '<w:lang w:val="en" w:bidi="ar"/>' in xml
    back = docx_entries(written(page("docx", arabic, source="arb_Arab")))["word/document.xml"]
    assert b"bidi" not in back
    assert b"rtl" not in back


def test_an_edited_output_is_read_back(tmp_path):
    document = page("docx", docx_of(BUSY, header=paragraph(run("Head"))))
    assert list(document.keys()) == ["document:1", "header:1"]
    frames = []
    for body in (BUSY, BUSY.replace("dog", "Hund"), BUSY + "<w:tbl/>"):
        (tmp_path / "a.docx").write_bytes(docx_of(body, header=paragraph(run("Kopf"))))
        frames.append((found := document.read_back(tmp_path / "a.docx")).frame)
        assert found.translations[1] == "Kopf"
    assert frames[0] == frames[1] != frames[2]


def test_what_is_no_word_file_is_refused():
    whole, other = docx_of(BUSY), io.BytesIO()
    with zipfile.ZipFile(other, "w") as archive:
        archive.writestr("a.txt", "text")
    flipped = whole[:80] + bytes(8) + whole[88:]
    for data in (b"", b"text", b"\xd0\xcf\x11\xe0" * 9, whole[:-40], flipped, other.getvalue()):
        with pytest.raises(InputError, match="not a Word document"):
            page("docx", data)


@pytest.mark.parametrize("limit", ["MAX_ENTRIES", "MAX_UNPACKED_BYTES", "MAX_WHOLE_BYTES"])
def test_limits(monkeypatch, limit):
    monkeypatch.setattr(word_file, limit, 2)
    with pytest.raises(InputError, match="over the limit"):
        page("docx", docx_of(BUSY))


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_opens_a_translation(tmp_path):
    document = page("docx", docx_of(BUSY), "arb_Arab")
    (tmp_path / "a.docx").write_bytes(
        written(document, lambda text: change_every_word(text) + " <&")
    )
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [
        "soffice",
        profile,
        "--headless",
        "--convert-to",
        "txt:Text (encoded):UTF8",
        "a.docx",
    ]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=100)
    text = (tmp_path / "a.txt").read_text("utf-8-sig")
    assert "Жreads Жthis Жand\nЖthen\tЖthat Жtoo. <&" in text
