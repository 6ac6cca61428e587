"""Finding the syntax that a pattern can tell: code, LaTeX, Sphinx's roles, po4a and vue-i18n.

A string is read once from left to right, so a dollar sign in code starts no formula.
"""

from bisect import bisect_left
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import regex

from ...core.settings.files import StringFormat
from .code import UNFENCED
from .findings import OWN_SPAN, Findings

Match = regex.Match[str]

_STRONG_SIGN = regex.compile(r"[\\^_=+<>{]")
_BRACED_OR_COMMAND = regex.compile(r"\\[A-Za-z]+(?:\{[^{}]*\})?")
_PROSE_WORD = regex.compile(r"(?<!\S)\p{L}{2,}[,.;:]?\s|(?![\p{Latin}\p{Greek}\p{Common}])\p{L}")
_PROSE_RUN = regex.compile(r"(?:(?<!\S)\p{L}{2,}[,.;:]?\s+){3}|[\p{Han}\p{Hiragana}\p{Thai}]{4}")
_PROSE_ROLES = ("dfn", "emphasis", "guilabel", "menuselection", "strong")
_CODE_ROLES = ("code", "command", "file", "kbd", "literal", "math", "regexp", "samp")
_PROSE_COMMAND = regex.compile(
    r"text(?:bf|it|sl|sc|sf|rm|up)?|emph|underline|footnote|caption|title|chapter|part"
    r"|(?:sub){0,2}(?:section|paragraph)"
)
_CODE_ENVIRONMENT = (
    r"(?:equation|align(?:at|ed)?|gather|multline|eqnarray|(?:display)?math|array|cases|split"
    r"|[pbBvV]?matrix|verbatim|lstlisting|minted|tikzpicture)\*?"
)
_GROUP = r"(?P<group>\{(?:[^{}\\]++|\\.|(?&group))*+\})"
_HTML_TAG = regex.compile(r"/?(?:[abipsu]|br|em|strong|su[bp]|span|code|\d+)|.*(?:=[\"']| ?/$).*")
# An option, a path, a name in a program, or a manual's page.
_TYPED_LITERALLY = regex.compile(r"[-+/.~$%]\S*(?: \S+)?|\S*[\d_/=.]\S*\w|[A-Z_]{2,}")


def _block(findings: Findings, found: Match, is_named: bool) -> int:
    """Kept as typed. On lines of its own, it is no part of a sentence."""
    text, (start, end) = findings.text, found.span()
    before = text[text.rfind("\n", 0, start) + 1 : start]
    is_alone = not any(map(str.isalpha, before)) and not text[end : end + 80].split("\n")[0].strip()
    findings.keep(start, end, "stop" if is_alone else "word")
    return end


def _fence(findings: Findings, found: Match, is_named: bool) -> int:
    findings.keep(*found.span(), "stop")
    findings.fences.append(found.span())
    return found.end()


def _word(findings: Findings, found: Match, is_named: bool) -> int:
    findings.keep(*found.span())
    return found.end()


def _stop(findings: Findings, found: Match, is_named: bool) -> int:
    findings.keep(*found.span(), "stop")
    return found.end()


def _mark(findings: Findings, found: Match, is_named: bool) -> int:
    findings.keep(*found.span(), "mark")
    return found.end()


def _escape(findings: Findings, found: Match, is_named: bool) -> int:
    start, end = found.span()
    stands_alone = not "".join(findings.beside(start, end)).strip()
    findings.keep(start, end, "word" if stands_alone else "mark")
    return end


def _code(findings: Findings, found: Match, is_named: bool) -> int:
    """Backticks also serve as quotes, as in `this' and `that', and as apostrophes."""
    code = found["code"]
    is_quote = code[-1].isspace() and not code[0].isspace()
    is_apostrophe = all(map(str.isalpha, findings.beside(*found.span()))) and " " in code
    return 0 if (is_quote or is_apostrophe) and not is_named else _word(findings, found, is_named)


def _formula(findings: Findings, found: Match, is_named: bool) -> int:
    """Dollars also mark prices and variables, and Markdown escapes brackets with a backslash."""
    formula = found["formula"]
    words = _BRACED_OR_COMMAND.sub("", formula)
    if _STRONG_SIGN.search(formula):
        is_formula = not _PROSE_RUN.search(words) or (found[0][1] in "$([" and "\\" in formula)
    else:
        is_spaced = formula[0] == " " and found[0][:2] not in ("$$", r"\(", r"\[")
        is_escaped = found[0][0] == "\\" and regex.search(r"\p{L}{4}", formula)
        is_formula = not (is_spaced or is_escaped or _PROSE_WORD.search(words))
    if not is_formula and not is_named:
        return 0
    return (_block if found[0][:2] in ("$$", r"\[") else _word)(findings, found, is_named)


def _command(findings: Findings, found: Match, is_named: bool) -> int:
    start, end = found.span()
    last = found["last"] and found.span("last")
    if last and _PROSE_COMMAND.fullmatch(found["name"]) and findings.has_letters(*last):
        findings.wrap((start, last[0] + 1), (end - 1, end), needs_room=False)
        return last[0] + 1
    is_layout = found["name"] in ("begin", "end", "item", "par", "newline", "hline")
    return (_stop if is_layout else _word)(findings, found, is_named)


def _role(findings: Findings, found: Match, is_named: bool) -> int:
    """A role or a link. Without a title of its own, its text names its target."""
    role, title = found["role"], found.span("title")
    has_prose = role in _PROSE_ROLES or (found["target"] and role not in _CODE_ROLES)
    if has_prose and findings.has_letters(*title):
        findings.wrap((found.start(), title[0]), (title[1], found.end()), needs_room=True)
        return found.end()
    return _word(findings, found, is_named)


def _font(findings: Findings, found: Match, is_named: bool) -> int:
    """In a manual's page, a lone word in bold is typed as it stands."""
    (start, end), font, held = found.span(), found["font"], found["held"]
    if not is_named and (_HTML_TAG.fullmatch(held) or f"</{held}>" in findings.text):
        return 0
    is_literal = font == "B" and " " not in held and not held.istitle()
    is_code = font not in "BIR" or found["page"] or is_literal or _TYPED_LITERALLY.fullmatch(held)
    if is_code or not findings.has_letters(*found.span("held")):
        return _word(findings, found, is_named)
    findings.wrap((start, found.start("held")), (end - 1, end), needs_room=True)
    return found.start("held")


def _aside(findings: Findings, found: Match, is_named: bool) -> int:
    """Prose in angle brackets, which many models cannot write."""
    if any(one.start() == found.start() for one in findings.placeholders):
        return 0
    findings.wrap((found.start(), found.start() + 1), (found.end() - 1, found.end()), False)
    return found.start() + 1


class _Rule(NamedTuple):
    formats: str
    """The string formats that have it. `auto` has all. The first is sure of it, if it is named."""
    take: Callable[[Findings, Match, bool], int]
    """Records a match and says where to go on. It gives 0 if the match is prose after all."""
    pattern: str


_ALL = "markdown html latex rst po4a vue"
_TITLED = r"`(?P<title>[^`]{1,500}?)(?P<target>\s*<[^`<>]{1,500}>)?`"
# Where two match at one place, the first counts. A fence that is never closed runs to the end.
_RULES = [
    _Rule("markdown", _stop, r"\A---\r?\n(?=[\w-]+:)(?:[^\n]*\n){1,100}?---(?=\r?\n)"),
    _Rule(
        "markdown",
        _fence,
        r"(?<![`~])(?P<fence>`{3,}+|(?<=^[ >]*)~{3,}+(?![^\n]*~))[^`\n]*+\n"
        r"(?:.*?^[ \t>]*(?P=fence)[`~]*+(?=[ \t\r]*$)|.*?(?P=fence)[`~]*+)"
        r"|(?<=^[ >]*)```[\w+#-]*+\r?\n.*\S",
    ),
    _Rule(_ALL, _block, r"<(?P<tag>pre|script|style)\b[^<>]{0,500}>.{0,20000}?</(?P=tag)>"),
    _Rule(_ALL, _block, r"<code\b[^<>]{0,500}>[^<\n]*+\n.{0,20000}?</code>"),
    _Rule(_ALL, _block, r"<\?(?:php|xml|=).{0,20000}?\?>|<!(?:DOCTYPE|doctype) [^<>]{1,500}>"),
    _Rule("markdown", _stop, UNFENCED),
    # A calculator's note in a worked sum, as in `3 * 4 = <<3*4=12>>12`.
    _Rule("latex markdown", _mark, r"<<[-+*/\d.,() x]{1,200}=[-\d.,/e]{1,40}>>"),
    # A comment or a tag over several lines. On one line, it is a placeholder.
    _Rule(
        _ALL,
        _mark,
        r"<!--(?![^\n<>]*-->).{1,5000}?-->"
        r"|<[A-Za-z][\w-]*(?=[^<>]{0,2000}=[\"'])(?: [^<>\n]*+)?\r?\n[^<>]{1,2000}>",
    ),
    _Rule(_ALL, _block, r"^(?:[A-Za-z\d+/]{60,}+\r?\n)++[A-Za-z\d+/]*+={0,2}(?=\r?$)"),
    _Rule(
        "rst markdown", _role, rf"(?:(?<!\w)(?::[\w.+-]+)*?:|\{{)(?P<role>[\w.+-]+)[:}}]{_TITLED}"
    ),
    _Rule("rst", _role, rf"(?<![\w`])(?=`[^`\s])(?P<role>){_TITLED}(?<!\s`)__?(?!\w)"),
    _Rule(
        "rst",
        _word,
        r"(?<![^\s(])(?!^\|[\w-]*\|\r?$)(?:\|[A-Za-z][\w-]*\|_{0,2}|\[[\w#*-]+\]_)(?![\w|])",
    ),
    _Rule("rst", _stop, r"(?<=\w)::\Z"),
    _Rule(
        "markdown rst",
        _code,
        r"(?<!`)(?P<ticks>`++)(?P<code>(?:(?!\n\s*\n).){1,2000}?)(?<!`)(?P=ticks)(?!`)",
    ),
    _Rule(
        "latex markdown",
        _block,
        rf"\\begin\{{(?P<name>{_CODE_ENVIRONMENT})\}}.{{0,20000}}?\\end\{{(?P=name)\}}",
    ),
    _Rule(
        "latex markdown",
        _formula,
        r"(?<!\$)\$\$(?P<formula>[^$]{1,4000})\$\$(?!\$)"
        r"|\\\((?P<formula>.{1,1000}?)\\\)|\\\[(?P<formula>.{1,4000}?)\\\]"
        r"|(?<![A-Za-z\d$])\$"
        r"(?P<formula>(?![\s)])(?:[^$\n\\]|\\.){1,1000}+(?<![\s(/,:-])| [^$\n]{1,500} )"
        r"\$(?![\d{($]|(?!(?:th|st|nd|s)\b)[A-Za-z_])",
    ),
    _Rule("latex", _word, r"(?<!\S)\\\\(?!\S)|(?<!\S)\\[%&](?!\S)"),
    # `\nThen` is a line break, and `DOMAIN\user` a name. `\times` and `\nu` are commands.
    _Rule(
        "latex",
        _command,
        r"(?<!\\)\\(?![nrtN][A-Z])(?P<name>[A-Za-z]{2,}+)\*?(?:\[[^][\n]{0,200}\])?"
        rf"(?:(?P<last>{_GROUP}))++"
        r"|(?<![\w\\:.])\\(?P<name>(?![nrtN])[A-Za-z]{2,}+|(?:times|t(?:au|heta)|rho|n(?:u|eq|ewline)))"
        r"(?![\w\\])",
    ),
    _Rule("markdown latex rst", _escape, r"(?<!\\)\\[][*_`#|<>$~!%&]|(?<=^\d+)\\[.)]"),
    _Rule(
        "po4a",
        _font,
        r"(?:(?<![A-Za-z\d<])|(?<=\\[a-z&])|(?=E<[lg]t>))(?P<font>CW|[BIRCEFLSX])"
        r"(?P<angle><(?P<held>(?:[^<>]++|(?<=[A-Z])(?P<inner><(?:[^<>]++|(?&inner))*+>))++)>)"
        r"(?P<page>\(\d\w{0,5}\))?",
    ),
    # vue-i18n's link to another key, and its literal `{'@'}` with the address or name around it.
    _Rule(
        "vue",
        _word,
        r"@(?:\.[a-z]{1,12})?:(?:\{[^{}\n]{1,200}\}|\([^()\s]{1,200}\))"
        r"|(?a:(?:\{\w+\}|(?<![\w.+-])[\w.+-]{0,64}+)\{ ?'@' ?\}(?:\{\w+\}|[\w-]|\.(?=[\w{]))*+)",
    ),
    _Rule(
        _ALL,
        _aside,
        rf"(?<![\w<>{OWN_SPAN}])<\p{{L}}[^<>=/\s]*+ [^<>=/\n]{{1,2000}}(?<![\s-])>(?![\w>])",
    ),
    # What site generators add to Markdown: a heading's `{#id}`, an alert, an admonition's kind.
    _Rule(
        "markdown",
        _stop,
        r"\{(?<=^#[^\n]{0,500}) ?#[^{}\n]+\}|(?<=> )\[![\w-]+\]"
        r'|^ *(?::{3,} ?|!!! |\?\?\?\+? )[a-z][\w-]*(?: "|\[)?'
        r'|["\]](?=\r?$)(?<=^ *(?:(?:!!!|\?\?\?\+?) [\w-]+ "|:{3,}[\w-]+\[)[^\n]{1,500})',
    ),
]


@cache
def _patterns(string_format: StringFormat) -> list[tuple[regex.Pattern[str], _Rule]]:
    own = (one for one in _RULES if string_format in ("auto", *one.formats.split()))
    return [(regex.compile(one.pattern, regex.DOTALL | regex.MULTILINE), one) for one in own]


def find_inline(findings: Findings, string_format: StringFormat) -> None:
    text, rules = findings.text, _patterns(string_format)
    starts = [one.start() for one in findings.placeholders]
    upcoming = [pattern.search(text) for pattern, _ in rules]
    position = 0
    while waiting := [
        (found.start(), index, found) for index, found in enumerate(upcoming) if found
    ]:
        start, index, found = min(waiting, key=lambda one: one[:2])
        pattern, rule = rules[index]
        # What begins inside an address or a variable is part of that.
        before = bisect_left(starts, start) - 1
        is_inside = (
            before >= 0
            and position <= starts[before]
            and start < findings.placeholders[before].end()
        )
        if start >= position and not is_inside:
            is_named = rule.formats.startswith(string_format)
            position = rule.take(findings, found, is_named) or position
        upcoming[index] = pattern.search(text, max(position, start + 1))
