"""Syntax inside a string, such as Markdown in a JSON value or LaTeX in a table's cell.

The finders say where a string's spans are. Nothing names a string's syntax, so each finder takes
only what prose would hardly hold, unless `--string-format` has settled the doubt.
"""

import re

from ...core.settings.files import StringFormat
from ..spans import Marked, Parts, Span, hide, spans_in, split_at_spans, typed_text
from .findings import OWN_SPAN, Findings
from .inline import find_inline
from .json_text import escaped, is_json, split_json
from .markdown import find_markdown
from .writing import with_working_syntax

__all__ = ["mark_string", "split_string", "with_working_syntax", "written_string"]

# Most strings have none of these, and skip the search.
_HINT = re.compile(r"[`*_$\\<[|~#@\n]|::")


def split_string(parts: Parts, string_format: StringFormat) -> Parts:
    """A string as prose and spans. It may hold its file's own spans already."""
    text = "".join(part if isinstance(part, str) else OWN_SPAN for part in parts)
    own = spans_in(parts)
    if string_format == "plain" or not _HINT.search(text) or text.count(OWN_SPAN) != len(own):
        return parts
    findings = Findings(text, own)
    find_inline(findings, string_format)
    if string_format in ("auto", "markdown", "rst"):
        find_markdown(findings, string_format)
    return split_at_spans(text, findings.spans())


def mark_string(text: str, string_format: StringFormat) -> str:
    """The string with tokens, if it has syntax. What a format has marked is not searched again."""
    if isinstance(text, Marked):
        return text
    if string_format != "plain" and is_json(text):
        return hide([*split_json(text, lambda value: split_string([value], string_format))])
    parts = split_string([text], string_format)
    return hide(parts) if any(isinstance(part, Span) for part in parts) else text


def written_string(typed: str, marked: Marked, translation: str) -> str:
    """The translation of a string that `mark_string` marked, in that string's syntax."""
    if translation == marked:
        return typed
    parts = with_working_syntax(marked.place(translation))
    if is_json(typed):
        parts = [escaped(part) if isinstance(part, str) else part for part in parts]
    return typed_text(parts)
