import pytest

from pivotmt.core.errors import InputError
from pivotmt.formats.xml_tree import MAX_DEPTH, parse_xml, with_attribute


def test_nodes_know_their_place_in_the_text():
    text = '\ufeff <?xml version="1.0" encoding="UTF-16"?>\r\n'
    text += '<a xmlns:p="u">é🐕<p:b c=">"/>&lt;<![CDATA[&]]></a>'
    root = parse_xml(text, "a.xml")
    first, inner, last = root.children
    assert [text[one.start : one.end] for one in root.children] == [
        "é🐕",
        '<p:b c=">"/>',
        "&lt;<![CDATA[&]]>",
    ]
    assert (first.value, last.value, root.text()) == ("é🐕", "<&", "é🐕<&")
    assert (inner.name, inner.namespace, inner.line, inner.is_self_closing) == ("b", "u", 2, True)


def test_a_doctype_is_ordinary_but_its_entities_are_not_expanded(tmp_path):
    (tmp_path / "a.dtd").write_text('<!ENTITY outer "text">')
    doctype = f'<!DOCTYPE a SYSTEM "{tmp_path}/a.dtd" [<!-- it\'s --><!ENTITY inner "]>">]>\n'
    assert parse_xml(doctype + "<a>text</a>", "a.xml").text() == "text"
    for body in ("<a>&inner;</a>", "<a>&outer;</a>", '<a b="&inner;"/>'):
        with pytest.raises(InputError, match=r"line 2: .* not expanded"):
            parse_xml(doctype + body, "a.xml")


@pytest.mark.parametrize(
    ("text", "problem"),
    [("", "not valid XML"), ("<a>\n</b>", "line 2"), ("<a>" * (MAX_DEPTH + 1), "nested deeper")],
)
def test_bad_xml_is_refused(text, problem):
    with pytest.raises(InputError, match=problem):
        parse_xml(text, "a.xml")


def test_one_attribute_changes():
    assert with_attribute("<a b=' c=\"1\"'  c='2'>", "c", "'") == "<a b=' c=\"1\"'  c='&apos;'>"
    assert with_attribute("<a />", "c", "<") == '<a c="&lt;" />'
