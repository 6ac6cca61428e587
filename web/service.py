"""What every route shares: the translator, the key, and the bound on waiting requests."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple, TypeVar

from anyio import CapacityLimiter, from_thread, to_thread
from cachetools import TTLCache
from fastapi import HTTPException

from ..core.errors import InputError
from ..core.languages import language_name
from ..core.records import Segment
from ..core.settings import Settings
from ..pipeline.strategies import check_strategy
from ..pipeline.translator import Translator
from ..pipeline.workspace import Workspace
from . import limits
from .documents import Divided, Markup, Translated, divide_file, divide_text
from .languages import Detected, Language, detect, detect_each, offered_directions

_DIRECTIONS_TRIED = 1000

Result = TypeVar("Result")


class _Input(NamedTuple):
    """A text or a file. `divide` reads it, given its language and the target."""

    content: bytes
    divide: Callable[[str | None, Language], Divided]


class Service:
    """With `key` None, anyone who can reach it may use it."""

    def __init__(self, settings: Settings, key: str | None) -> None:
        check_strategy(settings.strategy)
        self.settings, self.key = settings, key
        self.translator = Translator.within(Workspace("translate", settings))
        self.translator.batcher.is_shared = True
        self.translator.workspace.watchers.may_quote = False
        self.directions = offered_directions(self.translator.workspace)
        self._check_settings()
        self.characters = 0
        """How many have been sent in as text since the start."""
        self.downloads = TTLCache[str, bytes](
            limits.DOWNLOAD_BYTES, limits.DOWNLOAD_SECONDS, getsizeof=len
        )
        self._texts = _Queue(limits.WAITING_REQUESTS)
        self._files = _Queue(limits.WAITING_FILES)

    def _check_settings(self) -> None:
        """Refuse at the start what every request would fail on. One direction must work."""
        pairs = ((source, target) for source, own in self.directions.items() for target in own)
        errors = []
        for source, target in islice(pairs, _DIRECTIONS_TRIED):
            try:
                self.translator.translate_items([], source, target)
                return
            except InputError as error:
                errors.append(error)
        raise errors[0] if errors else InputError("The models translate no direction.")

    async def detect(self, texts: Sequence[str]) -> Detected | None:
        _check_texts(texts)
        return await self._texts.run(partial(detect, texts, self.directions))

    async def translate(
        self,
        texts: Sequence[str],
        markup: Markup,
        source: Language | None,
        target: Language,
        detects_each: bool = False,
    ) -> list[Translated]:
        """Without a `source`, a language is detected for all the texts together, or for each."""
        _check_texts(texts)
        inputs = [
            _Input(text.encode(), partial(divide_text, text, markup, self.settings))
            for text in texts
        ]
        results = await self._texts.run(partial(self._work, inputs, source, target, detects_each))
        self.characters += sum(map(len, texts))
        return results

    async def translate_file(
        self, name: str, content: bytes, source: Language | None, target: Language
    ) -> Translated:
        inputs = [_Input(content, partial(divide_file, name, content, self.settings))]
        [result] = await self._files.run(partial(self._work, inputs, source, target, False))
        return result

    def _work(
        self, inputs: list[_Input], source: Language | None, target: Language, detects_each: bool
    ) -> list[Translated]:
        if source:
            sources = [Detected(source.code, 1.0)] * len(inputs)
        else:
            prose = [[item.text for item in one.divide(None, target).items] for one in inputs]
            sources = detect_each(prose, self.directions, target.code, not detects_each)
        results = {}
        for code in dict.fromkeys(one.code for one in sources):
            places = [place for place, one in enumerate(sources) if one.code == code]
            made = self._translate([inputs[place] for place in places], code, target)
            results.update(zip(places, made, strict=True))
        return [Translated(one, *results[place]) for place, one in enumerate(sources)]

    def _translate(
        self, inputs: list[_Input], source: str, target: Language
    ) -> list[tuple[bytes, list[Segment]]]:
        if source == target.code:
            return [(one.content, []) for one in inputs]
        divided = [one.divide(source, target) for one in inputs]
        items = [item for one in divided for item in one.items]
        try:
            result = self.translator.translate_items(
                items, source, target.code, target.region, from_thread.check_cancelled
            )
        except InputError:
            if target.code in self.directions.get(source, ()):
                raise
            # The translator's own message gives advice for the command line.
            names = language_name(source), language_name(target.code)
            raise InputError("This service does not translate {} into {}.".format(*names)) from None
        segments = iter(result.segments)
        shares = ((one, list(islice(segments, len(one.items)))) for one in divided)
        return [(one.join(own), own) for one, own in shares]


class _Queue:
    """Gives each request a thread, where it waits for its batch, and refuses one too many."""

    def __init__(self, places: int) -> None:
        self._free, self._threads = places, CapacityLimiter(places)

    async def run(self, work: Callable[[], Result]) -> Result:
        if not self._free:
            message = "Too many requests are waiting. Try again in a moment."
            raise HTTPException(429, message, {"Retry-After": "1"})
        self._free -= 1
        try:
            return await to_thread.run_sync(work, limiter=self._threads)
        finally:
            self._free += 1


def _check_texts(texts: Sequence[str]) -> None:
    limits.check_size("The request", len(texts), limits.TEXTS, "texts")
    limits.check_size("The request", sum(map(len, texts)), limits.TEXT_CHARACTERS, "characters")
