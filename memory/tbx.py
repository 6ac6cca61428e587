"""What an entry of a TBX termbase asks for. Each tool has its own way to state a term's status."""

import re
from collections.abc import Iterable

from ..core.records import wording
from ..formats.xml_tree import Element

_REMARKS = ("termNote", "descrip", "admin", "administrativeStatus", "note")
_UNWANTED = re.compile(
    r"deprecated|superseded|forbidden|not ?recommended|obsolete|rejected|do ?not ?use", re.I
)
_STATUS = re.compile(r"status|authorization|^usage$", re.I)
_KEPT = re.compile(r"(?:not|n['’]t|never)(?: be)? translate|(?:un|non-?)translatable", re.I)


def wanted_wordings(side: Element) -> list[str]:
    """One language's terms: the preferred first, and none that the file warns against."""
    found = []
    for group in side.elements("tig", "ntig", "termSec"):
        status = _status([*group.descendants(*_REMARKS), *_own_remarks(side)])
        text = "".join(wording(term.text()) for term in group.descendants("term"))
        if text and not _UNWANTED.search(status):
            found.append(("preferred" not in status.lower(), text))
    return [text for _, text in sorted(found, key=lambda pair: pair[0])]


def is_withdrawn(entry: Element) -> bool:
    flags = entry.attributes.get("weblate-flags", "")
    return bool(_UNWANTED.search(f"{flags} {_status(_own_remarks(entry))}"))


def is_unfinished(entry: Element) -> bool:
    """For an entry with terms in one language only: whether it is no name, but awaits the others.

    Weblate leaves the other side empty for both, so there only a remark can tell a name.
    """
    remarks = list(entry.descendants(*_REMARKS))
    for remark in remarks:
        if remark.attributes.get("type", "").lower() == "translation needed":
            return remark.text().strip().lower() not in ("no", "false")
    is_kept = "read-only" in entry.attributes.get("weblate-flags", "") or any(
        _KEPT.search(remark.text()) for remark in remarks
    )
    return len(entry.elements("langSet", "langSec")) > 1 and not is_kept


def _own_remarks(element: Element) -> list[Element]:
    holders = [element, *element.elements("descripGrp", "adminGrp")]
    return [remark for holder in holders for remark in holder.elements(*_REMARKS)]


def _status(remarks: Iterable[Element]) -> str:
    stating = (one for one in remarks if _STATUS.search(one.attributes.get("type", one.name)))
    return " ".join(remark.text() for remark in stating)
