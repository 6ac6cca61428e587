"""Flags, languages and the paths of a translation, in words for someone who does not program."""

from collections.abc import Iterable
from functools import cache

from ...core.languages import CODES, language_name, region_name
from ...core.records import DIRECT, MEMORY, Json, base_path
from ...core.terms import GLOSSARY
from ...formats.language_tags import direction_of, language_tag

FLAGS = {
    "failed": ("Not translated", "Something went wrong, so this is still the original."),
    "missing": ("No translation yet", "The file has no translation of this text."),
    "stale": ("Original changed", "The original was reworded after this was translated."),
    "broken": (
        "Would break",
        "A part that the program needs, such as {name} or <b>, does not match the original.",
    ),
    "needs_review": ("Marked for review", "The file marks this translation as unfinished."),
    "copy": ("Left in the original", "All of it, or a long part, was copied and not translated."),
    "wrong_language": ("Wrong language", "This seems to be in another language or alphabet."),
    "loop": ("Repeats itself", "Words are repeated here that the original does not repeat."),
    "lost_number": ("Number differs", "A number of the original is missing or has changed."),
    "changed_unit": ("Unit differs", "A currency or a unit has changed, as from € to $."),
    "lost_placeholder": (
        "Part missing",
        "Something that must stay as it is, such as {name}, a link or quotation marks, was lost.",
    ),
    "lost_term": ("Term missing", "A word that the glossary asks for was not used."),
    "low_confidence": ("Uncertain", "The machine was not sure of this translation."),
    "truncated": ("Too short", "The end, or some other part, seems to be missing."),
    "too_long": ("Too long", "It is much longer than the original, so it may say too much."),
    "unfaithful": ("Meaning differs", "It seems to add to the original, or to leave much out."),
    "unknown_characters": ("Unreadable signs", "The machine could not write some characters."),
    "llm_fallback": (
        "Second choice",
        "The language model gave no usable answer, so a simpler translation stands here.",
    ),
}
"""Each flag's name and meaning."""


def explain_flags(flags: Iterable[str]) -> list[Json]:
    """A strategy of the user's own may raise flags that are not known here."""
    known = ((flag, *FLAGS.get(flag, (flag, ""))) for flag in flags)
    return [{"id": flag, "name": name, "meaning": meaning} for flag, name, meaning in known]


@cache
def describe_language(code: str, region: str = "") -> Json:
    """`tag` and `dir` are for the HTML attributes `lang` and `dir`."""
    if code not in CODES:  # `combine` need not be told the source's language.
        return {"id": code, "name": "Original", "tag": "", "dir": "auto"}
    name, suffix = language_name(code), f"-{region}" if region else ""
    return {
        "id": code + suffix,
        "name": f"{name} ({region_name(region)})" if region else name,
        "tag": language_tag(code) + suffix,
        "dir": direction_of(code),
    }


def explain_sentence(sentence: Json) -> Json:
    """What each pivot said, the candidates, and why one won. `sentence` is as in `--details`."""
    sentence = _with_tidied_winner(sentence)
    candidates = sentence["candidates"]
    pivots = {
        view["language"]: view["text"]
        for view in sentence.get("views", [])
        if view["text"] != sentence["source"]
    }
    for one in candidates:
        if one["via"] and base_path(one["path"]) in CODES:
            pivots.setdefault(base_path(one["path"]), one["via"])
    by_text: dict[str, list[Json]] = {}
    for one in candidates:
        by_text.setdefault(one["text"], []).append(one)
    return {
        "source": sentence["source"],
        "translation": sentence["translation"],
        "count": sentence.get("count", ""),
        "reason": _reason(sentence),
        "pivots": [
            {"language": describe_language(code), "text": text} for code, text in pivots.items()
        ],
        "candidates": [
            {
                "text": text,
                "paths": list(dict.fromkeys(_path_name(one["path"]) for one in alike)),
                "flags": explain_flags(alike[0]["flags"]),
                "score": alike[0]["score"],
                "is_chosen": text == sentence["translation"],
            }
            for text, alike in by_text.items()
        ],
    }


def _with_tidied_winner(sentence: Json) -> Json:
    """Punctuation and markup are put right after the choice, which changes the winner's text."""
    candidates, text = sentence["candidates"], sentence["translation"]
    chosen = next((one["text"] for one in candidates if one["path"] == sentence["chosen"]), None)
    if any(one["text"] == text for one in candidates):
        return sentence
    tidied = [one | {"text": text} if one["text"] == chosen else one for one in candidates]
    return sentence | {"candidates": tidied}


def _path_name(path: str) -> str:
    path = base_path(path)
    if path in CODES:
        return f"through {language_name(path)}"
    if path.startswith(("multiavg", "maxens", "logavg")):
        return "all paths together"
    return "directly" if path == DIRECT else path


def _reason(sentence: Json) -> str:
    """It is read from the result alone, so it claims only what the flags and the scores show."""
    if sentence["chosen"] == MEMORY:
        return "A person translated this before, and it was taken from the memory."
    if sentence["chosen"] == GLOSSARY:
        return "This is the glossary's wording."
    candidates, text = sentence["candidates"], sentence["translation"]
    winner = next((one for one in candidates if one["text"] == text), None)
    others = [one for one in candidates if one["text"] != text]
    if not candidates:
        return "There was nothing to choose from."
    if winner is None:
        return "It was put together from the candidates."
    if not others:
        paths = {base_path(one["path"]) for one in candidates}
        return "All paths agreed on it." if len(paths) > 1 else "It was the only candidate."
    if all(len(one["flags"]) > len(winner["flags"]) for one in others):
        return "It won because every other candidate had more warnings."
    scored = [one for one in others if None not in (one["score"], winner["score"])]
    ahead = [one for one in scored if one["score"] > winner["score"]]
    if scored and not ahead:
        return "It won because it had the best score."
    if ahead and all(len(one["flags"]) > len(winner["flags"]) for one in ahead):
        return "It won because the candidates with better scores had more warnings."
    if not scored and winner["score"] is not None:
        return "It won because the others had dropped out before the last comparison."
    return "The machine ranked it first."
