"""Stand-in translators for documents, and independent parsers to judge what is written."""

import io
import re
import zipfile
from xml.etree import ElementTree

import html5lib
from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin

from pivotmt.core.settings.files import FileSettings
from pivotmt.formats import FORMATS
from pivotmt.formats.source import Source

SETTINGS = FileSettings()
TOKEN = re.compile(r"(</?[gxmn]\d+/?>)")
WORD = re.compile(r"[^\W\d_]+")
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(footnote_plugin)
W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
PROSE_ATTRIBUTES = {"alt", "title", "placeholder", "aria-label", "label", "value", "content"}
CODE = {"code", "pre", "kbd", "samp", "var", "script", "style", "svg", "iframe"}
# What a model may write, and each format must keep as text.
SYNTAX = [
    *"*_`~[]()<>&\\|#-+=:!\"'${}",
    *["**", "__", "``", "~~", "![", "](", "&amp;", "&#35;", "1.", "2)"],
    *["<b>", "</p>", "<!--", "]]>", "{{", "{%", "[x]", "[ref]", "[^1]", "---", "```", "\n", "\n\n"],
    *[" ", " ", " ", "  ", "\t", "word", "Wort", "字", "é", ".", ",", "\xa0"],
]


def page(format, content, target="deu_Latn", source="eng_Latn"):
    """Text or bytes as a document."""
    kind = FORMATS.load(format)
    data = io.BytesIO(content.encode() if isinstance(content, str) else content)
    read = Source("a", data, None, kind.encoding_declaration, kind.is_binary)
    return kind(read, SETTINGS, source, target)


def change_every_word(segment):
    """Each word gains a Ж, which no sample has."""
    parts = TOKEN.split(segment)
    parts[::2] = [WORD.sub(r"Ж\g<0>", text) for text in parts[::2]]
    return "".join(parts)


def scramble(segment, random):
    """Words and syntax at random, with the markup anywhere among them."""
    tokens = TOKEN.findall(segment)
    if random.random() < 0.3:
        random.shuffle(tokens)
    parts = [
        "".join(random.choices(SYNTAX, k=random.randint(0, 4))) for _ in range(len(tokens) + 1)
    ]
    parts[random.randrange(len(parts))] += "Ж"
    return "".join(text + token for text, token in zip(parts, [*tokens, ""], strict=True))


def written(document, change=lambda segment: segment):
    out = io.BytesIO()
    document.write(map(change, document.segments()), out)
    return out.getvalue()


def html_tree(html):
    return html5lib.parse(html, namespaceHTMLElements=False)


def html_outline(html):
    """Tags, attributes, comments and text in order, with spaces as a browser shows them."""

    def walk(element):
        attributes = {key: " ".join(value.split()) for key, value in element.attrib.items()}
        yield str(element.tag), attributes
        yield " ".join((element.text or "").split())
        for child in element:
            yield from walk(child)
            yield " ".join((child.tail or "").split())
        yield "end"

    return list(walk(html_tree(html)))


def unchanged_words(html):
    """The words that a reader sees, outside code, which have no Ж."""

    def texts(element):
        if isinstance(element.tag, str):
            yield from (
                element.get(key, "") for key in ("alt", "title", "placeholder", "aria-label")
            )
            if element.tag.rpartition("}")[2] not in CODE:
                yield element.text or ""
                for child in element:
                    yield from texts(child)
                    yield child.tail or ""

    text = re.sub(r"\S+(?:://|@)\S+", "", " ".join(texts(html_tree(html))))
    return [word for word in WORD.findall(text) if "Ж" not in word]


def docx_of(body, **parts):
    """A Word file whose body is this XML. `parts` gives the content of others, such as `header`."""
    roots = {"document": "document", "header": "hdr", "footnotes": "footnotes", "styles": "styles"}
    kind = "application/vnd.openxmlformats-officedocument.wordprocessingml"
    parts = {"document": f"<w:body>{body}</w:body>", **parts}
    types = "".join(
        f'<Override PartName="/word/{name}.xml" '
        f'ContentType="{kind}.{name.replace("document", "document.main")}+xml"/>'
        for name in parts
    )
    package = "http://schemas.openxmlformats.org/package/2006"
    relation = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "[Content_Types].xml",
            f'<Types xmlns="{package}/content-types"><Default Extension="rels" '
            f'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{types}</Types>',
        )
        archive.writestr(
            "_rels/.rels",
            f'<Relationships xmlns="{package}/relationships"><Relationship Id="r1" '
            f'Type="{relation}" Target="word/document.xml"/></Relationships>',
        )
        for name, xml in parts.items():
            root = f"w:{roots[name]}"
            archive.writestr(f"word/{name}.xml", f'<{root} xmlns:w="{W[1:-1]}">{xml}</{root}>')
    return data.getvalue()


def docx_entries(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def docx_paragraphs(data):
    """Each paragraph of each part, as (character, the names of its run's properties) pairs."""
    return [
        [
            (character, [one.tag.removeprefix(W) for one in run.iterfind(f"{W}rPr/*")])
            for run in paragraph.iter(f"{W}r")
            for text in run.iterfind(f"{W}t")
            for character in text.text or ""
        ]
        for name, xml in docx_entries(data).items()
        if name.startswith("word/") and name.endswith(".xml")
        for paragraph in ElementTree.fromstring(xml).iter(f"{W}p")
    ]
