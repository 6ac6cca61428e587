"""What decoding computed a moment ago, kept because scoring is about to ask for it again."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Recent(Generic[Value]):
    """The values stored last, as many as fit into `capacity` by their `size`."""

    def __init__(self, capacity: int, size: Callable[[Value], int] = lambda value: 1) -> None:
        self._values: OrderedDict[Hashable, Value] = OrderedDict()
        self._free, self._size = capacity, size

    def get(self, key: Hashable) -> Value | None:
        return self._values.get(key)

    def add(self, key: Hashable, value: Value) -> None:
        if key not in self._values:
            self._values[key] = value
            self._free -= self._size(value)
        while self._free < 0:
            self._drop_oldest()

    def clear(self) -> None:
        while self._values:
            self._drop_oldest()

    def _drop_oldest(self) -> None:
        self._free += self._size(self._values.popitem(last=False)[1])
