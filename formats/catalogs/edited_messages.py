"""Reading messages back from an output that someone may have edited."""

from collections.abc import Hashable, Iterable, Mapping
from functools import cache
from typing import NamedTuple

from ...text.spans import Parts, spans_in
from ..base import ReadBack
from .bars import split_forms
from .icu import has_choice
from .messages import Keys, Languages, Message
from .wording import Wording, has_masks, mask

_APPROVED = " (approved)"


class Held(NamedTuple):
    """A translation in an output."""

    address: Hashable
    value: Parts
    is_approved: bool = False


class _Place(NamedTuple):
    held: Held
    keys: Keys
    wording: Parts


def read_messages(
    held: Iterable[Held],
    frame: str,
    sources: Mapping[Hashable, Message | str],
    has_bars: bool = False,
) -> ReadBack:
    """Each whole sentence of the output is a translation, whatever the source holds by now.

    `sources` has what is translated at each address: a message, or a plain segment.
    `has_bars` says whether bars part the forms of a plural in this file.
    """
    places = [_Place(one, *wording) for one in held for wording in _wordings(one.value, has_bars)]

    def segment_of(place: _Place) -> str:
        source = sources.get(place.held.address, "")
        if isinstance(source, Message):
            return source.text_at(place.keys)
        return source if place.keys == () else ""

    @cache
    def by_sentence() -> dict[tuple[Keys, str], Message]:
        messages = (source for source in sources.values() if isinstance(source, Message))
        return {(keys, one.text_at(keys)): one for one in messages for keys, _ in one.wordings}

    def entries(index: int, segment: str) -> list[tuple[str, str]]:
        place = places[index]
        # If the source has changed, the segment may be at another address, or gone.
        is_in_place = bool(segment) and segment_of(place) == segment
        source = (
            sources[place.held.address] if is_in_place else by_sentence().get((place.keys, segment))
        )
        if isinstance(source, Message):
            return source.read(place.held.value, place.keys)
        is_plain = place.keys == () and all(isinstance(part, str) for part in place.wording)
        return [(segment, as_text(place.wording) if is_plain else Wording(place.wording).text)]

    return ReadBack(
        translations=[
            text + _APPROVED if (text := as_text(one.wording)) and one.held.is_approved else text
            for one in places
        ],
        frame=repr([place.keys for place in places]) + frame,
        adopt=lambda _, index, segment: entries(index, segment)[0][1],
        sources=list(map(segment_of, places)),
        spare=lambda index, segment: next(iter(entries(index, segment)[1:]), None),
    )


def branches_of(value: Parts, has_bars: bool) -> list[Parts]:
    """The whole sentences of a message that has several. They are in the order of `ReadBack`."""
    if not any("{" in part or "|" in part for part in value if isinstance(part, str)):
        return []
    wordings = [wording for _, wording in _wordings(value, has_bars)]
    return wordings if len(wordings) > 1 else []


def _wordings(value: Parts, has_bars: bool) -> list[tuple[Keys, Parts]]:
    if has_masks(value):
        return [(None, value)]
    is_parted = has_bars and not spans_in(value) and split_forms(mask(value).strip())
    if not has_choice(mask(value)) and not is_parted:
        return [((), value)]
    return Message(value, Languages(None, None)).wordings or [(None, value)]


def as_text(wording: Parts) -> str:
    """An element counts by what identifies it, since editors retype its attributes."""
    return "".join(one if isinstance(one, str) else one.element or one.typed for one in wording)
