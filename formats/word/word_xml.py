"""WordprocessingML's vocabulary, and restating a part's language and direction."""

from collections.abc import Iterator

from ...core.languages import script_of
from ..base import Document
from ..language_tags import is_right_to_left
from ..splicing import Edit
from ..xml_tree import Element, with_attribute

_NAMESPACES = (
    "http://schemas.openxmlformats.org/wordprocessingml/2006/main",
    "http://purl.oclc.org/ooxml/wordprocessingml/main",
)
# Word keeps three languages for each run, and picks one by the script of its letters.
_LANGUAGE_ATTRIBUTES = {
    "eastAsia": "Hans Hant Jpan Hang",
    "bidi": "Arab Hebr Thai Deva Beng Guru Gujr Orya Taml Telu Knda Mlym Sinh Laoo Khmr Mymr Tibt",
}
# Word refuses properties that are out of order. Each new one goes before the first of these.
_FOLLOWERS = {
    "bidi": "adjustRightInd snapToGrid spacing ind contextualSpacing mirrorIndents suppressOverlap "
    "jc textDirection textAlignment textboxTightWrap outlineLvl divId cnfStyle rPr sectPr "
    "pPrChange",
    "rtl": "cs em lang eastAsianLayout specVanish oMath rPrChange",
}
# Right-to-left runs take these in place of the properties that they are named after.
_TWINS = {"b": "bCs", "i": "iCs", "sz": "szCs"}


def word_name(element: Element) -> str:
    """Its name if it is Word's own. Drawings and formulas have a `p`, an `r` and a `t` too."""
    return element.name if element.namespace in _NAMESPACES else ""


def prefix_of(element: Element) -> str:
    return element.tag.removesuffix(element.name)


def setting_of(element: Element | None, *path: str, attribute: str = "val") -> str:
    for name in path:
        element = element and element.find(name)
    return element.attributes.get(prefix_of(element) + attribute, "") if element else ""


def language_edits(text: str, root: Element, document: Document, target: str) -> Iterator[Edit]:
    """Without these, Word would check the spelling in the old language, and run the old way."""
    source, script, tag = document.language, script_of(target), document.target_tag
    key = next((key for key, scripts in _LANGUAGE_ATTRIBUTES.items() if script in scripts), "val")
    to_right_to_left = is_right_to_left(target)
    from_right_to_left = bool(source and is_right_to_left(source))
    for element in root.descendants("lang", "p", "r", "bidi", "rtl"):
        name = word_name(element)
        if name == "lang" and not f"{setting_of(element, attribute=key)}-".startswith(f"{tag}-"):
            typed = text[element.start : element.inner_start]
            new = with_attribute(typed, prefix_of(element) + key, tag)
            yield Edit(element.start, element.inner_start, new)
        elif from_right_to_left and not to_right_to_left and name in ("bidi", "rtl"):
            yield Edit(element.start, element.end, "")
        elif to_right_to_left and not from_right_to_left:
            if name == "p" and not element.is_self_closing:
                yield from _switched_on(text, element, "bidi")
            elif name == "r" and element.find("t"):
                yield from _switched_on(text, element, "rtl")


def _switched_on(text: str, element: Element, name: str) -> Iterator[Edit]:
    prefix = prefix_of(element)
    holder, new = f"{element.tag}Pr", f"<{prefix}{name}/>"
    properties = element.find(f"{element.name}Pr")
    if properties is None or properties.is_self_closing:
        start, end = (properties.start, properties.end) if properties else [element.inner_start] * 2
        yield Edit(start, end, f"<{holder}>{new}</{holder}>")
        return
    for one in properties.elements(*_TWINS):
        if not properties.find(twin := _TWINS[one.name]):
            yield Edit(one.end, one.end, text[one.start : one.end].replace(one.tag, prefix + twin))
    if old := properties.find(name):
        yield Edit(old.start, old.end, new)
    else:
        later = (
            one.start
            for one in properties.elements()
            if one.name in _FOLLOWERS[name].split() or not word_name(one)
        )
        place = next(later, properties.inner_end)
        yield Edit(place, place, new)
