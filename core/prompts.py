"""PivotE's prompts (Oh, Noh and Jung, Appendix D), and users' own."""

import re
from collections.abc import Sequence

from .errors import InputError
from .languages import language_name, region_name
from .records import Json
from .terms import Term, terms_in

TRANSLATE_PROMPT = """\
Translate this sentence from {source_language} to {target_language}, Source: {source}
Target:"""

MERGE_PROMPT = """\
Ensemble the {source_language} sentence with the provided {target_language} candidates to create \
the best possible {target_language} translation.
{source_language} sentence: {source}
{candidates}
Please provide only the {target_language} translation and no additional text.
{target_language} translation:"""

_EXAMPLES = "Follow the wording of these approved translations where they apply."
_REGION = "Use the words and spelling of {language} as it is written in {region}."
_TERMS = "Translate these terms as given, inflected where the grammar needs it."
_NAMES = "Keep these names exactly as they are."

_FIELDS = ("source_language", "target_language", "source", "candidates")
_FIELD = re.compile(r"\{(" + "|".join(_FIELDS) + r")\}")


def render_prompt(template: str, item: Json) -> str:
    """Fill a template from a merge input: `source` as [language, text], `target`, `candidates`.

    Its `examples`, pairs of a source and its translation, its `terms` and its `region` come first.
    """
    source_language, source = item["source"]
    target_language = language_name(item["target"])
    values = {
        "source_language": language_name(source_language),
        "target_language": target_language,
        "source": source,
        "candidates": "\n".join(
            f"{target_language} candidate {number}: {text}"
            for number, text in enumerate(item.get("candidates", ()), start=1)
        ),
    }
    # One pass, so that braces in the user's text are never taken for fields.
    prompt = _FIELD.sub(lambda match: values[match[1]], template)
    examples = "".join(
        f"{values['source_language']}: {given}\n{target_language}: {approved}\n"
        for given, approved in item.get("examples", ())
    )
    prompt = opening_of(item) + prompt
    return f"{_EXAMPLES}\n{examples}\n{prompt}" if examples else prompt


def opening_of(item: Json) -> str:
    """What goes before a prompt. It is empty for an input without a region or terms."""
    opening = _terms_prompt(terms_in(item))
    if region := item.get("region"):
        language = language_name(item["target"])
        return f"{_REGION.format(language=language, region=region_name(region))}\n\n{opening}"
    return opening


def _terms_prompt(terms: Sequence[Term]) -> str:
    pairs = "".join(f"{t.given} = {' / '.join(t.wordings)}\n" for t in terms if not t.is_name)
    names = "".join(f"{term.given}\n" for term in terms if term.is_name)
    return "".join(
        f"{ask}\n{lines}\n" for ask, lines in ((_TERMS, pairs), (_NAMES, names)) if lines
    )


def check_prompt(template: str, origin: str, *, merges: bool) -> None:
    used = set(_FIELD.findall(template))
    for field in ("source", "candidates") if merges else ("source",):
        if field not in used:
            raise InputError(
                f"The prompt in {origin} lacks {{{field}}}. "
                f"Its fields are: {', '.join(f'{{{name}}}' for name in _FIELDS)}."
            )
    if not merges and "candidates" in used:
        raise InputError(
            f"The prompt in {origin} has {{candidates}}, but llm-direct and samples have none."
        )


def translation_instruction(source_language: str, target_language: str) -> str:
    """The task as LLM-Blender's models, which were trained on instructions, are told it."""
    source, target = language_name(source_language), language_name(target_language)
    return f"Translate this sentence from {source} to {target}."
