"""Spans that a translation must carry over unchanged."""

import regex

from .punctuation import ENTITY_IN_WORD

_URL = (
    r"(?:(?<![A-Za-z])(?:[a-z][a-z0-9+]{1,15}://|HTTPS?://|mailto:)|(?<![A-Za-z.])www\.)"
    r"(?:(?:[^\s<>\"()\[\]„“”«»‹›\p{Han}\u3000-\u30ff\uff00-\uffef،؛؟۔\p{So}]"
    r"|(?<=[/=_])\p{Han}++|\([^\s()]{0,200}\)|\[[^\s\[\]]{0,200}\])+)(?<![.,;:!?'’…*])"
)
_BARE_DOMAIN = (
    r"(?<![A-Za-z0-9.@-])(?:[a-z0-9-]{2,63}\.){1,5}(?:com|org|net|edu|gov|info|io|eu|de|fr|cz|uk)"
    r"(?![A-Za-z0-9])(?:/[\w/.?=&%#~+-]*(?<![.?]))?"
)
_LOCAL_ADDRESS = r"(?<![A-Za-z.])localhost:\d{2,5}(?:/[\w/.?=&%#~+-]*(?<![.?]))?"
# A relative address in a Markdown link that a string holds: `[help](help/start)`.
_LINK_TARGET = r"(?<=\]\()[\w#/.][\w#/.?=&%~+-]{0,200}+(?=\))"
_FILE_NAME = (
    r"(?<![\p{Latin}\d_./-])[A-Za-z\d][A-Za-z\d_./-]{1,100}\.(?:md|txt|json|ya?ml|toml|ini|cfg|xml"
    r"|html?|css|[jt]sx?|py|rb|php|csv|pdf|docx?|xlsx?|png|jpe?g|svg|zip|exe)(?![\p{Latin}\d])"
)
_NAME = r"[\p{Latin}\p{Cyrillic}\d_.+%-]"
_EMAIL = rf"(?<!{_NAME}){_NAME}{{1,64}}+@(?:[\p{{Latin}}\d-]{{1,63}}+\.)+\p{{Latin}}{{2,}}"
_PRINTF = (
    r"(?<!\d)%(?:\d\$|\(\w{1,60}\)|<\w{1,60}>)?[-+#0']?(?:\d{1,3}|\*)?(?:\.(?:\d{1,2}|\*))?"
    r"(?:(?:ll?|hh?|[zjtL])?[sdifuxgcopeErqvXG@](?![a-z])|[sd](?=(?:px|ms|[smhdx])\b))"
)
_STRFTIME = r"%[-_0^:]?[EO]?[A-Za-z]"
_DATE_FIELD = r"(?:[yY]{2,4}|M{2,4}|mm|dd|DD|HH|hh|ss)"
_DATE = (
    rf"(?<!\d)(?:%-?d[-/.,]? ?)?(?!%-?[sdif]){_STRFTIME}"
    rf"(?:[-/:.,T]?+ ?(?!%s){_STRFTIME})*(?![A-Za-z])"
    rf"|(?<![A-Za-z]){_DATE_FIELD}(?:[-/.:]{_DATE_FIELD})+(?![A-Za-z])"
)
# Paths, options, names and colours in code. A space or a bracket must come first.
_IDENTIFIER = (
    r"(?<![^\s(\[\"'„“‚‘«»>=：，、\p{Han}\u3040-\u30ff])(?:"
    r":[A-Za-z][A-Za-z\d_]+:?|#(?=[a-fA-F]*\d)[\da-fA-F]{6}"
    r"|(?:-[A-Za-z], )?--[a-z][a-z\d]+(?:-[a-z\d]+)*|v\d+(?:\.\d+){2}"
    r"|[A-Za-z_][A-Za-z\d_.]{1,60}+\(\)"
    r"|(?:(?:~|\.\.?)|/[a-z][\w.-]{0,60})(?:/[A-Za-z\d_.-]{1,100})+(?<!\.)/?"
    r"|[A-Za-z][A-Za-z\d]{0,60}+(?:_[A-Za-z\d]++)++(?:\.[a-z]{1,4}\b)?)(?![\p{Latin}\d])"
)
# What these elements hold is not for translation. `<x1/>` is a format's own word: see spans.py.
_WORD_ELEMENT = (
    r"<(?:code|kbd|samp|var|tt|xliff:g)(?: [^<>]{0,500})?>[^<>\n]{0,500}"
    r"</(?:code|kbd|samp|var|tt|xliff:g)>"
    r"|<x\d{1,9}/>"
)
_BRACES = (
    r"\{\{\{?[^{}\n]{1,200}\}\}\}?|\{%[^{}\n]{1,200}%\}|\{ ?[$-][\w-]{1,60} ?\}"
    r"|<%[^<>\n]{1,200}%>|\{'[^'\n]{1,20}'\}"
    r"|[$%#]?\{(?:[\w$.\[\]-]{0,100}(?:[:!,][^{}\n]{0,40})?)\}"
)
# Data of any length: a `data:` URI, a web token, and base64, long or with its padding.
_DATA = (
    r"(?<![A-Za-z])data:(?:image/svg\+xml[^,\s]{0,40},<svg[^\n]{0,100000}?</svg>"
    r"|(?:[a-z]+/[\w.+-]+)?(?:;[\w=.+-]+)*,[^\s\"<>()]+(?<![.,;:!?']))"
    r"|(?<![A-Za-z\d+/_-])(?:eyJ[\w-]{10,}+(?:\.[\w-]++){2}"
    r"|(?=[A-Za-z\d+/_-]{0,60}?(?:[\d+][A-Za-z]{1,9}[\d+]|[a-z][A-Z]{2}|[A-Z]{32}))(?:"
    r"(?=[\w+/-]{0,80}?[A-Za-z\d]{16})[A-Za-z\d+/_-]{40,}+={0,2}"
    r"|(?:[A-Za-z\d+/]{4}){2,9}[A-Za-z\d+/]{2}[A-Za-z\d+/=]=(?![\w=\"'{%$])))"
)
# Higher numbers are more often prices, or percentages as Turkish writes them.
_NUMBERED = r"(?:(?<!\d)%L?[1-4]|(?<![A-Za-z\d$])\$[1-3])(?![A-Za-z\d$]|[.,]\d| [mb]illion)"
_NAMED = (
    r"(?<![A-Za-z\d$])\$[A-Z_]{2,40}(?:/[A-Za-z\d_.-]{1,100})+(?<!\.)"
    r"|\$t\([^()\n]{1,200}\)|\$\w{1,60}\$(?![A-Za-z\d])|(?<![A-Za-z\d$])\$[A-Za-z_][A-Za-z\d_]+"
    r"|@(?:\.[a-z]{1,12})?:[\w.-]{1,100}(?<!\.)|(?<![\p{Latin}\d@])@[A-Za-z_][A-Za-z\d_]+"
    r"|%#@\w{1,60}@|%[A-Z_]{2,40}%|(?<![\d%])%[a-z][A-Za-z_]{2,40}%(?![A-Za-z\d])"
)
_VARIABLE = (
    rf"{_BRACES}|{_NAMED}|{_NUMBERED}|{_DATE}|{_PRINTF}|%%"
    r"|`[^`\s][^`\n]{0,200}(?<!\s)`(?!\w)"
    rf"|(?=&)(?:{ENTITY_IN_WORD})(*SKIP)(*FAIL)"
    r"|&(?:[a-z]{2,8}|#\d{1,7}|#x[\da-fA-F]{1,6});"
    r"|(?<![A-Za-z])[A-Z]:\\[\w\\.-]*[\w\\]"
)
# Markup sits between words. The other kinds of placeholder take the place of a word.
_BARE_ATTRIBUTE = (
    r"(?:allowfullscreen|async|autofocus|autoplay|checked|compact|contenteditable|controls|default"
    r"|defer|disabled|download|hidden|inert|itemscope|loop|markdown|multiple|muted|noshade|nowrap"
    r"|novalidate|open|playsinline|readonly|required|reversed|scoped|selected|setup|[a-z]+-[\w:-]+)"
)
_TAG = (
    # `<Your Name>` and `<very tired and sad>` are text, and `<details open>` is not.
    rf"(?!<[A-Z][a-z]+ [^<>=/]{{1,2000}}>|<[A-Za-z]+(?!(?: {_BARE_ATTRIBUTE})+>)"
    r" [^<>=/%{$]{1,2000}>)"
    r"</?[A-Za-z][\w:.-]{0,60}(?: [^<>\n\t]{0,2000})?/?>|<!--[^<>]{0,2000}-->|</?\d[\d:.]{0,12}/?>"
    r"|\{\\[^{}\n]{1,200}\}|\[/?(?:b|i|u|url|color)(?:=[^\]\s]{1,500})?\]|\x1b\[[\d;]*m"
    r"|\\[nNrt]"
)
_PICTURE = (
    r"(?:(?![©®™‼⁉])\p{Extended_Pictographic}|[♩-♬])"
    r"[\ufe0f\p{Emoji_Modifier}\U000e0020-\U000e007f]*"
)
_EMOJI = rf"(?:{_PICTURE}\u200d?|\p{{Regional_Indicator}}|[\d#*]\ufe0f?\u20e3)+"
# What tokenizers read as instructions; `</s>` and `<unk>` are tags already.
_CONTROL_TOKEN = (
    r"(?<![A-Za-z])[a-z]{3}_[A-Z][a-z]{3}(?![A-Za-z])|__[a-z]{2,3}__|<2[a-z_A-Z]{2,12}>"
    r"|>>[a-z_A-Z]{2,12}<<|<\|\w{1,40}\|>"
)
_CODE = r"(?<![A-Za-z\d-])(?=[A-Z\d-]{0,30}\d{5})[A-Z][A-Z\d]*+(?:-[A-Z\d]++)*+(?![a-z])"

_PLACEHOLDER = regex.compile(
    f"{_WORD_ELEMENT}|(?P<tag>{_TAG})|(?P<emoji>{_EMOJI})|{_URL}|{_EMAIL}|{_BARE_DOMAIN}|{_DATA}"
    f"|{_VARIABLE}|{_LOCAL_ADDRESS}|{_LINK_TARGET}|{_FILE_NAME}|{_CONTROL_TOKEN}|{_CODE}|{_IDENTIFIER}"
)
# Most sentences have none of these, and skip the search above.
_HINT = regex.compile(
    r"[<{\[%@$&_`/\\\x1b\u20e3\u2190-\u2bff\u2139\u3030\u303d\u3297\u3299\U0001f000-\U0001faff]"
    r"|\.[a-z0-9]|\d{5}|:[A-Za-z]|t:\d|\(\)|--[a-z]|#\w|[yYMdD][-.][yYMdD]{2}|[=+]|data:"
    r"|\b[A-Za-z\d-]{40}"
)
LINE_BREAK = regex.compile(r"<(?:br|BR)\b|<n\d+/>|\\[nNrt]")
"""Finds a tag or an escape that separates words, as a space does."""
_ORDERED = regex.compile(
    rf"(?!%(?:\d\$|[(<]))(?:{_PRINTF})$|\{{(?:[:!][^{{}}]*)?\}}|\{{%|\{{\{{ ?[#/^]"
)


def is_ordered(placeholder: str) -> bool:
    """Whether its position gives it its meaning, as with `%s`, `{}` and a template's `{% if %}`."""
    return bool(_ORDERED.match(placeholder))


def match_placeholders(text: str) -> list[regex.Match[str]]:
    """Each span, in order. `lastgroup` is `tag`, `emoji`, or None for what stands for a word."""
    return list(_PLACEHOLDER.finditer(text)) if _HINT.search(text) else []


def find_placeholders(text: str) -> list[str]:
    """URLs, e-mail addresses, variables, tags, emoji, codes and look-alikes of control tokens."""
    return [match[0] for match in match_placeholders(text)]
