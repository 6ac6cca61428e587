import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pivotmt.core.errors import InputError

# Braces stand around what is to be translated.
LAYOUTS = {
    "plain": ('id,text,n\n007,{ja},1.50\n008,"{a, ""b""\nc}","x"\n', {}),
    "semicolons": ("id;text\n1;{a, b, c}\n2;{d, e}\n", {}),
    "tabs in a .csv": ("id\ttext\n1\t{a, b; c}\n", {}),
    "title rows": ("Report, May\nText;;\n\nid;text;n\n1;{ja};x\n", {}),
    "skipped rows": ("text,title\nid,text\n1,{ja}\n", {"skip_rows": 1}),
    "declared delimiter": ("sep=:\nid:text\n1:{ja}\n", {}),
    "named delimiter": ("id~text\n1~{a,b}\n", {"delimiter": "~"}),
    "loose header": ('id, Source Text \n1, "{a, b}"\n', {"column": "source_text"}),
    "two columns": ("a,b,c\n{x},y,{z}\n", {"column": "c,a"}),
    "numbered column": ("a,b\nx,{y}\n", {"column": "2"}),
    "no header": ("x;{y}\nz;{w}\n", {"column": 2, "header": False}),
    "one column": ("text\n{ja, gut}\n{nein; nie}\n", {}),
    "one column, all with commas": ("text\n{ja, gut}\n{nein, nie}\n{so, so}\n", {}),
    "blank, short and padded rows": ("id,text\n\n1\n,\n2,{ja},,\n", {}),
    "header alone": ("id,text\n", {}),
    "empty": ("", {}),
}


@pytest.mark.parametrize(("marked", "options"), LAYOUTS.values(), ids=LAYOUTS)
def test_only_the_chosen_cells_change(opened, rewritten, marked, options):
    stretches = marked.replace("}", "{").split("{")
    output = rewritten(opened("a.csv", "".join(stretches), **options))
    expected = "".join(text.upper() if n % 2 else text for n, text in enumerate(stretches))
    assert cells(output) == cells(expected)


def cells(text):
    """Loosely: a translated cell may gain quotes, or lose the space before them."""
    return text.replace(' "', "").replace('"', "")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("Titel;\nid;satz\n1;ja\n", {}, r"'id', 'satz'.*--column.*--skip-rows"),
        ("id,text\n1,ja\n2,nein, nie\n", {}, "line 3: it has 3 cells.*--delimiter"),
        ('id,text\n1,"ja\n2,nein\n', {}, "line 2.*never closed"),
        ('id,text\n1,"ja\n2,"nein"\n', {}, "line 2.*never closed"),
        ("kind,body\ntext,Hallo\nimage,Bild\n", {}, "no column 'text'"),
        ("text,text\na,b\n", {}, "several columns"),
        ("a,b;c\nd,e;f\n", {"column": "1"}, "--delimiter"),
        ("id,text\n", {"skip_rows": 5}, "--skip-rows"),
    ],
)
def test_what_is_unclear_names_its_cause(opened, content, options, message):
    with pytest.raises(InputError, match=message):
        opened("a.csv", content, **options)


def test_short_rows_are_reported(opened):
    assert "line 2" in opened("a.csv", "id,text,n\n1,ein\nHund,5\n").notes[0]


def test_quotes_in_an_unquoted_tsv_are_text(opened, rewritten):
    content = 'id\ttext\n1\t"Halt" rief er\n2\t"Offen\n3\tund zu"\n'
    document = opened("a.tsv", content)
    assert list(document.segments()) == ['"Halt" rief er', '"Offen', 'und zu"']
    assert rewritten(document) == "id\ttext\n" + content[8:].upper()


def test_a_file_from_excel_opens_in_excel_again(opened, rewritten):
    for encoding in ("utf-8-sig", "utf-16", "cp1252"):
        document = opened("a.csv", "text;n\r\nfür;1\r\n".encode(encoding))
        assert rewritten(document) == "\ufefftext;n\r\nFÜR;1\r\n"


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_line_ends_are_kept(opened, rewritten, end):
    content = f'Titel{end}{end}text,n{end}"a\nb",1{end}'
    assert rewritten(opened("a.csv", content), str) == content


def test_a_translation_never_starts_a_formula(opened, rewritten):
    content = "text,n\n=ja,=1+2\n- gut,-5\nplus,x\n"
    change = {"=ja": "=yes", "- gut": "- good", "plus": "+A1"}.get
    assert rewritten(opened("a.csv", content), change) == "text,n\n'=yes,=1+2\n- good,-5\n'+A1,x\n"
    escaped = rewritten(opened("a.csv", content, escape_formulas=True), change)
    assert escaped == "text,n\n'=yes,'=1+2\n'- good,-5\n'+A1,x\n"


CELL = st.text("ab ä狗,;|\"'\n\u2028", max_size=8)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(
    st.lists(st.tuples(CELL, CELL, CELL), max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    CELL,
)
def test_tables_agree_with_the_csv_module(opened, rewritten, rows, delimiter, quoting, added):
    saved = io.StringIO()
    writer = csv.writer(saved, delimiter=delimiter, quoting=quoting, lineterminator="\n")
    writer.writerows([("id", "text", "note"), *rows])
    document = opened("a.csv", saved.getvalue())
    assert list(document.segments()) == [text for _, text, _ in rows]
    assert rewritten(document, str) == saved.getvalue()
    added = added.replace("\n", "") if delimiter == "\t" else added
    output = io.StringIO(rewritten(document, lambda text: added + text))
    expected = [[first, added + text, last] for first, text, last in rows]
    assert list(csv.reader(output, delimiter=delimiter))[1:] == expected
