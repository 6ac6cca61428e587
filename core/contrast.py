"""The inputs that contrastive decoding steers away from (Sennrich, Vamvas and Mohammadshahi, 2024).

The paper draws another sentence from the test set. That would make a result depend on the rest of
its file, so we draw from a fixed pool, by the sentence's own hash.
"""

from .languages import ENGLISH
from .recipes import digest

EVERYDAY_SENTENCES = (
    "The committee will publish its report at the end of the month.",
    "An old man is repairing a bicycle in front of his house.",
    "Heavy rain closed several roads in the north of the country.",
    "She asked whether the shop would still be open after dinner.",
    "Scientists have found a new kind of fish in deep water.",
    "Two children are playing with a dog near the river.",
    "Prices rose faster than wages for the third year in a row.",
    "Please switch off the machine before you clean it.",
)


def unrelated_sentence(text: str) -> str:
    """An English sentence that has nothing to do with `text`."""
    pool = [sentence for sentence in EVERYDAY_SENTENCES if sentence != text]
    return pool[digest(text)[0] % len(pool)]


def wrong_languages(source: str, target: str) -> list[str]:
    """The languages that a model slips into instead of the target."""
    return [language for language in dict.fromkeys([source, ENGLISH]) if language != target]
