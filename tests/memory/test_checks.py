import pytest

from pivotmt.memory.checks import check_correction

CATS = "{n, plural, one {# cat of {name}} other {# cats of {name}}}"
CZECH_CATS = "{n, plural, one {kočka {name}} few {# kočky {name}} other {# koček {name}}}"


@pytest.mark.parametrize(
    ("source", "correction", "problem"),
    [
        ("Hello, {name}!", "Ahoj, {Name}!", "lacks {name}"),
        ("Hello, {name}!", "Ahoj, {name} {x}!", "has {x}, which the source lacks"),
        ("Hello, {name}!", "Ahoj, {name}}!", "has a brace without its partner"),
        ("Hello, {{name}}!", "Ahoj, {name}!", "lacks {{name}}"),
        ("Hello, :name!", "Ahoj, :jmeno!", "lacks :name"),
        ("%d files", "%s souborů", "lacks %d"),
        ("%d files in %s", "V %s je %d souborů", "lacks %d"),
        ("%s and %s", "%s a další", "lacks %2$s"),
        ("%(count)d files", "%(pocet)d souborů", "lacks %(count)d"),
        ("If $x_i + y$ grows", "Když x roste", "lacks $x_i + y$"),
        ("Call :func:`go`", "Zavolejte :func:`jdi`", "lacks :func:`go`"),
        ("{} of {}", "{} z nich", "lacks {}"),
        ("Run `make` now", "Spusťte make", "lacks `make`"),
        ("See [the guide](guide.md).", "Viz návod.", "lacks the link to guide.md"),
        (
            "See [the guide](guide.md).",
            "Viz návod](guide.md).",
            "has a link with a missing bracket",
        ),
        ("See https://example.org/a", "Viz web", "lacks the link to https://example.org/a"),
        ('See <a href="/a">it</a>', "Viz to", 'lacks <a href="/a">'),
        ("A <b>dog</b>", "</b>Pes<b>", "has tags that do not pair up"),
        ("A dog", "<i>Pes", "has tags that do not pair up"),
        ("A dog", "<div>Pes</div>", "has <div>, which the source lacks"),
        (CATS, CATS.replace("cat", "kočka"), "lacks the form `few` of {n}"),
        (CATS, CZECH_CATS[:-1], "has a brace without its partner"),
        (CATS, CZECH_CATS.replace("{n,", "{m,"), "lacks {n}"),
        (CATS, CZECH_CATS.replace("#", ""), "lacks #"),
    ],
)
def test_what_would_break_a_file_is_named(source, correction, problem):
    assert problem in check_correction(source, correction, "ces_Latn")


@pytest.mark.parametrize(
    ("source", "correction"),
    [
        ("%d files in %s", "V %2$s je %1$d souborů"),
        ("{a} or {b}", "{b}, {a} nebo {b}"),
        ("Hello, {{ name }}", "Ahoj, {{name}}"),
        ("In %s", "%sssa"),
        (r"A \textbf{dog} of $x_{i}$", r"\textbf{Pes} z $x_{i}$"),
        ("See :ref:`the guide <start>`, :func:`go`", "Viz :ref:`návod <start>`, :func:`go`"),
        ("Click :guilabel:`Save`", "Klikněte na :guilabel:`Uložit`"),
        ("See `our site <https://example.org>`_", "Viz `náš web <https://example.org>`_"),
        ("See [below](#the-end)", "Viz [níže](#konec)"),
        ("It costs $5 or $10", "Stojí 5 $ nebo 10 $"),
        ("No file `%s`", "Soubor „%s“ chybí"),
        ("%d cat|%d cats", "%d kočka|%d kočky|%d koček"),
        ("%d%% done, 50% to go", "Hotovo %d %%, zbývá 50 %"),
        ("Due %m/%d/%Y", "Do %d. %m. %Y"),
        ("It costs $5 🙂", "Stojí 5&nbsp;$"),
        ("See https://example.org/en", "Viz https://example.org/cs"),
        ("A dog<br>runs", "<b>Pes</b> běží"),
        ('<a href="/a" title="Help">Go</a>', "<a href='/a' title='Nápověda'>Jdi</a>"),
        ("I am <very tired and sad>", "Jsem <velmi unavený a smutný>"),
        (CATS, CZECH_CATS),
    ],
)
def test_a_translator_is_free_in_all_else(source, correction):
    assert check_correction(source, correction, "ces_Latn") == []


def test_only_a_form_for_one_number_may_leave_the_count_out():
    assert check_correction("%d file", "Jeden soubor", "ces_Latn", "app.py:3[0]") == []
    assert check_correction("One file", "%d soubor", "ces_Latn", "files_one") == []
    assert check_correction("%d files", "Pár souborů", "ces_Latn", "app.py:3[1]") == ["lacks %d"]
    assert check_correction("%d file", "Один файл", "rus_Cyrl", "files_one") == ["lacks %d"]
    assert check_correction("%d file", "Jeden soubor", "ces_Latn", "title") == ["lacks %d"]
