import re
from xml.etree import ElementTree

import pytest
from catalogs import Translated, seeded, shout, with_syntax
from hypothesis import given

from pivotmt.core.errors import InputError
from pivotmt.formats import Reviewed

REAL = [("angular.xlf", "de"), ("lit.zh.xlf", "zh"), ("everything-core.fr.xlf", "fr")]
REVIEW = '<target state="needs-review-translation">'


def version_1(units, attributes=""):
    file = f'<file source-language="en"{attributes}><body>{units}</body></file>'
    return f'<xliff version="1.2">{file}</xliff>'


def version_2(units):
    return f'<xliff version="2.1" srcLang="en"><file id="f">{units}</file></xliff>'


def unit(source, rest="", attributes=""):
    return f"<trans-unit{attributes}><source>{source}</source>{rest}</trans-unit>"


def targets(result):
    return re.findall(r"<target[^>]*>(.*?)</target>", result.text, re.DOTALL)


@pytest.mark.parametrize(("name", "to"), REAL)
def test_real_files_only_gain_targets_states_and_a_language(shared, name, to):
    content = (shared / "documents" / "xliff" / name).read_bytes().decode()
    text = Translated(name, content, to, str).text
    copies = r'<source>(.*?)</source>\s*<target(?: state="needs-review-translation")?>\1</target>'
    text = re.sub(f"(?s){copies}", r"<source>\1</source>", text)
    gains = r' target-language="de"| state="translated" subState="pivotmt:needs-review"'
    assert re.sub(gains, "", text) == content


@pytest.mark.parametrize(("name", "to"), REAL)
def test_real_files_keep_their_elements_with_every_word_changed(shared, name, to):
    def pairs(data):
        root = ElementTree.fromstring(data)
        units = [*root.iterfind(".//{*}trans-unit"), *root.iterfind(".//{*}segment")]
        return [(one.find("{*}source"), one.find("{*}target")) for one in units]

    def content_of(element):
        inline = [(child.tag, child.attrib) for child in element.iterfind(".//*")]
        return "".join(element.itertext()), inline

    content = (shared / "documents" / "xliff" / name).read_bytes()
    result = Translated(name, content, to)
    for (source, old), (_, new) in zip(pairs(content), pairs(result.data), strict=True):
        text, inline = content_of(new)
        if old is not None:
            assert (text, inline) == content_of(old)
        else:
            assert inline == content_of(source)[1] and text != content_of(source)[0]
            assert text.lower().split() == content_of(source)[0].lower().split()
    assert result.read_back() == list(map(shout, result.segments))


@pytest.mark.parametrize(
    ("target", "is_filled"),
    [
        ("", True),
        ("<target/>", True),
        ('<target state="needs-translation"> </target>', True),
        ('<target state="new">Hi</target>', True),
        ('<target state="new">Hallo</target>', False),
        ("<target>Hi</target>", False),
        ('<target state="final"/>', False),
    ],
)
def test_which_targets_are_filled(target, is_filled):
    result = Translated("a.xlf", version_1(unit("Hi", target)), "de")
    expected = unit("Hi", f"{REVIEW}hI</target>" if is_filled else target)
    assert result.text == version_1(expected, ' target-language="de"')


def test_translate_is_inherited_and_overridden():
    units = unit("Kept") + unit("Changed", attributes=' id="b" translate="yes"')
    result = Translated("a.xlf", version_1(f'<group translate="no">{units}</group>'), "de")
    assert (result.segments, result.keys) == (["Changed"], ["b"])


def test_version_2_marks_the_segment():
    source = '<source>Hi <mrk id="m" translate="no">Acme Ltd</mrk></source>'
    segment = f'<segment state="initial">{source}<target>Hi <mrk id="m">Acme Ltd</mrk></target>'
    result = Translated("a.xlf", version_2(f'<unit id="u">{segment}</segment></unit>'), "de")
    assert 'trgLang="de"' in result.text and '<segment state="translated" subState=' in result.text
    assert targets(result) == ['hI <mrk id="m" translate="no">Acme Ltd</mrk>']


@pytest.mark.parametrize(
    ("source", "seen"),
    [
        ('A <g id="1">b</g> <x id="2"/>', "A <g1>b</g1> <x2/>"),
        ('A <bpt id="1">&lt;b></bpt>b<ept id="1">&lt;/b></ept>', "A <g1>b</g1>"),
        ('A <bx id="1" rid="r"/>b<ex id="2" rid="r"/> <bx id="3"/>c', "A <g1>b</g1> <m2/>c"),
        ('A <x id="START_LINK"/>b<x id="CLOSE_LINK"/><x id="LINE_BREAK"/>c', "A <g1>b</g1><n2/>c"),
        ('A <sc id="1"/>b<ec startRef="1"/> <ph id="2">code here</ph>', "A <g1>b</g1> <x2/>"),
        ('A <sm id="1" translate="no"/>b c<em startRef="1"/> d', "A <x1/> d"),
        ("<![CDATA[A <b>b</b> & c]]>", "A <b>b</b> & c"),
        ("\n  A long\n  line\n", "A long line"),
    ],
)
def test_inline_elements(source, seen):
    result = Translated("a.xlf", version_1(unit(source)), "de")
    assert result.segments == [seen]
    assert result.read_back() == [shout(seen)]


def test_a_segmented_source_gives_a_segmented_target():
    marked = '<mrk mtype="seg" mid="1">%s</mrk> <mrk mtype="seg" mid="2">%s</mrk>'
    rest = f"<seg-source>{marked % ('A.', 'Bc.')}</seg-source><target>{marked % ('', '')}</target>"
    result = Translated("a.xlf", version_1(unit("A. Bc.", rest)), "de")
    assert targets(result) == [marked % ("a.", "bC.")]


def test_icu_with_elements_in_its_branches():
    count = '<x id="INTERPOLATION" equiv-text="{{ n }}"/>'
    source = f"{{VAR_PLURAL, plural, =1 {{a day}} other {{{count} days}}}}"
    result = Translated("a.xlf", version_1(unit(source)), "cs")
    days = f"{{{count} DAYS}}"
    assert targets(result) == [
        f"{{VAR_PLURAL, plural, =1 {{A DAY}} few {days} many {days} other {days}}}"
    ]
    assert {"2 days", "5 days"} < set(result.segments)


def test_a_prefix_and_a_code_page():
    content = (
        '<?xml version="1.0" encoding="%s"?><x:xliff xmlns:x="urn:x" version="1.2"><x:file%s>'
        "<x:body><x:trans-unit><x:source>Café</x:source>%s</x:trans-unit></x:body></x:file></x:xliff>"
    )
    result = Translated("a.xlf", (content % ("ISO-8859-1", "", "")).encode("latin-1"), "de")
    target = '<x:target state="needs-review-translation">cAFÉ</x:target>'
    assert result.text == content % ("UTF-8", ' target-language="de"', target)


def test_a_file_whose_target_is_the_source_is_a_template():
    content = version_1(unit("Hi", "<target>Hi</target>"), ' target-language="en-US"')
    assert targets(Translated("a.xlf", content, "de")) == ["hI"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (version_1(unit("Hi"), ' target-language="fr"'), "'fr', not German"),
        ("<resources/>", "not XLIFF"),
        (version_1(unit("<b>")), "not valid XML"),
    ],
)
def test_refusals_name_the_cause(content, words):
    with pytest.raises(InputError, match=words):
        Translated("a.xlf", content, "de")


def test_edits_and_approvals_are_read_back_from_units_without_ids():
    source = 'From <x id="a"/> to <x id="b"/>'
    result = Translated("a.xlf", version_1(unit("Hi") + unit("Yes") + unit(source)), "de")
    edited = version_1(
        unit("Hi", f"{REVIEW}hI</target>")
        + unit("Yes", '<target state="final">yES</target>')
        + unit(source, "<target>Nach <x id='b'></x> von <x id='a'/></target>")
    )
    assert result.edits(edited) == {"Yes": "yES", "From <x1/> to <x2/>": "Nach <x2/> von <x1/>"}


def test_what_a_person_wrote_needs_no_review():
    assert '"translated">Hi<' in Translated("a.xlf", version_1(unit("Hi")), "de", Reviewed).text
    content = version_2("<unit><segment><source>Hi</source></segment></unit>")
    assert '<segment state="reviewed"' in Translated("a.xlf", content, "de", Reviewed).text


@seeded
@given(with_syntax, with_syntax)
def test_any_translation_stays_text(first, second):
    content = version_1(unit('A <g id="1">b</g> <x id="2"/>'))
    result = Translated("a.xlf", content, "de", lambda _: f"<x2/>{first}<g1>{second}</g1>")
    atom, pair = ElementTree.fromstring(result.data).find(".//target")
    assert (atom.tag, atom.tail, pair.tag, pair.text) == ("x", first, "g", second)
