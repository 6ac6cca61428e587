import pytest

from pivotmt.text.placeholders import find_placeholders


@pytest.mark.parametrize(
    "span",
    [
        "https://example.org/a?b=1&c=%20#d",
        "https://de.example.org/wiki/Bank_(Möbel)",
        "www.example.org/x",
        "example.com/shop",
        "first.last+tag@mail.example.co.uk",
        *("{name}", "{0}", "{}", "{price:.2f}", "{{ user.name }}", "${HOME}", "%{count}"),
        *("%s", "%d", "%1$s", "%(name)s", "%.2f", "%USER%", "$PATH", "@anna_b", "`ls -l`"),
        *("<b>", "</b>", "<br/>", '<a href="https://example.org">', "&amp;", "{\\an8}"),
        *("🐶❄️", "👨‍👩‍👧", "👍🏽", "🇩🇪", "1️⃣", "♪"),
        *("</s>", "<unk>", "eng_Latn", "__de__", "<2pt>", "<extra_id_0>", ">>fra<<"),
        *(
            "AB-1234567",
            ":name",
            ":book_title",
            "{{- name}}",
            "{ $name }",
            "$t(a.b)",
            "$NAME$",
            "$1",
        ),
        *("@:menu.open", "%(value)r", "%zu", "%lld", "%c", "%.*f", "%1", "%n", "%<name>s", "<x2/>"),
        *("%Y-%m-%d", "%d.%m.%Y", "%-d %B %Y", "%-I:%M%P", "YYYY-MM-DD", "<code>a b</code>"),
        *("/etc/hosts", "~/.ssh/config", "--dry-run", "user_name", "#ff00aa"),
        *("%name%", "<%= user.name %>", "{'@'}", "config.toml", "src/App.js", "README.md"),
        *("localhost:1313/docs", "v1.2.3", "-v, --verbose", "$HOME/bin", "Path.open()"),
    ],
)
def test_found_whole_and_without_what_surrounds_it(span):
    for sentence in ("Hier ist @@ zu sehen.", "Siehe @@.", "(Siehe @@), bitte", "请看@@。"):
        assert find_placeholders(sentence.replace("@@", span)) == [span]


@pytest.mark.parametrize(
    "text",
    [
        "50% der Leute, 5%ige Lösung, 100 % sicher, %50 indirim",
        "a < b und c > d, 3<5",
        "Das kostet $5 oder US$7, z.B. bei H&M, am 3.5.2024.",
        "COVID-19, A380 und 4777012 km/h",
        "Achtung:Hund um 9:30, Lehrer:innen und/oder so--sagt er, <Hund & Katze>, $1,000",
        "5%ige und 10%ige, Ende.Text",
        "Marke® und © 2024",
    ],
)
def test_ordinary_text_has_none(text):
    assert find_placeholders(text) == []


def test_a_link_ends_where_unspaced_text_goes_on():
    assert find_placeholders("请访问https://example.org/a了解，或写信给a@example.org吧") == [
        "https://example.org/a",
        "a@example.org",
    ]


def test_the_target_of_a_markdown_link():
    assert find_placeholders("See [the help](help/start) (or not).") == ["help/start"]
