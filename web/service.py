"""What every route shares: the translator, the key, and the bound on waiting requests."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import TypeVar

from anyio import CapacityLimiter, to_thread
from cachetools import TTLCache
from fastapi import HTTPException

from ..core.errors import InputError
from ..core.settings import Settings
from ..pipeline.strategies import check_strategy
from ..pipeline.translator import Translator
from ..pipeline.workspace import Workspace
from . import limits
from .documents import Divided, Translated, divide_file, divide_text
from .languages import Detected, Language, detect, offered_directions

Result = TypeVar("Result")
Divide = Callable[[str | None, Language], Divided]
"""Reads one text or file, given its language and the target."""


class Service:
    """With `key` None, anyone who can reach it may use it."""

    def __init__(self, settings: Settings, key: str | None) -> None:
        check_strategy(settings.strategy)
        self.settings, self.key = settings, key
        self.translator = Translator.within(Workspace("translate", settings))
        self.directions = offered_directions(self.translator.workspace)
        self.characters = 0
        """How many have been sent in as text since the start."""
        self.downloads = TTLCache[str, bytes](
            limits.DOWNLOAD_BYTES, limits.DOWNLOAD_SECONDS, getsizeof=len
        )
        self._texts = _Queue(limits.WAITING_REQUESTS)
        self._files = _Queue(limits.WAITING_FILES)

    async def detect(self, texts: Sequence[str]) -> Detected | None:
        _check_texts(texts)
        return await self._texts.run(partial(detect, texts, self.directions))

    async def translate(
        self, texts: Sequence[str], is_html: bool, source: Language | None, target: Language
    ) -> tuple[list[Translated], Detected | None]:
        """Without a `source`, one language is detected for all the texts."""
        _check_texts(texts)
        readers = [partial(divide_text, text, is_html, self.settings) for text in texts]
        contents = [text.encode() for text in texts]
        result = await self._texts.run(partial(self._work, readers, contents, source, target))
        self.characters += sum(map(len, texts))
        return result

    async def translate_file(
        self, name: str, content: bytes, source: Language | None, target: Language
    ) -> tuple[Translated, Detected | None]:
        readers = [partial(divide_file, name, content, self.settings)]
        work = partial(self._work, readers, [content], source, target)
        [translated], detected = await self._files.run(work)
        return translated, detected

    def _work(
        self,
        readers: Sequence[Divide],
        contents: Sequence[bytes],
        source: Language | None,
        target: Language,
    ) -> tuple[list[Translated], Detected | None]:
        detected = None if source else self._language_of(readers, target)
        code = source.code if source else detected.code if detected else target.code
        if code == target.code:
            return [Translated(code, content, []) for content in contents], detected
        divided = [read(code, target) for read in readers]
        items = [item for one in divided for item in one.items]
        result = self.translator.translate_items(items, code, target.code, target.region)
        segments = iter(result.segments)
        shares = ((one, list(islice(segments, len(one.items)))) for one in divided)
        return [Translated(code, one.join(own), own) for one, own in shares], detected

    def _language_of(self, readers: Sequence[Divide], target: Language) -> Detected:
        """Text without letters is taken to be in the target, and so comes back as it is."""
        prose = [item.text for read in readers for item in read(None, target).items]
        if not any(letter.isalpha() for text in prose for letter in text):
            return Detected(target.code, 0.0)
        if detected := detect(prose, self.directions):
            return detected
        raise InputError("The text's language is unclear. Name the source language.")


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
