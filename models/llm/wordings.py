"""What chat models say around a translation: in English, and briefly in other languages."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


THOUGHT_TAG = r"(?:think|thinking|thought|reasoning|reflection|scratchpad)"
THOUGHT = re.compile(rf"[<\[]/?{THOUGHT_TAG}[>\]]", re.I)

TRANSLATION = re.compile(
    r"translat|übersetz|tradu[cziçk]|překl[aá]d|přelož|preklad|tłumacz|vertal|översätt|oversæt"
    r"|перев[оеё][дс]|перекла|çevir|terjemah|ترجم|अनुवाद|翻译|翻譯|译文|譯文|翻訳|번역",
    re.I,
)

# A label is made of these words alone, and has one of LABEL_WORDS or a word for `translation`.
LABEL_WORDS = _words("""
    answer candidate ensemble ensembled output response result source target translation version
    english deutsch français español italiano português čeština česky nederlands русский
""")
FILLER_WORDS = _words("""
    a absolutely accurate an and as based be below best can candidates certainly combined combining
    correct course final fluent following follows for from given gladly great happy help here here's
    here’s i i'd i've improved in into is it language merged most my natural no of ok okay on
    possible problem provided reads refined requested sentence suggested sure text that the thing
    this to would your
    beste das die deutsche englische gern gerne hier ist lautet natürlich auf ins
    bien en est française la le meilleure sûr voici voilà
    al aquí claro es esta está mejor aqui ecco certo migliore è melhor
    je tady zde český nejlepší вот конечно лучший на
""")

ANNOUNCEMENT = re.compile(
    r"\W*(sure|certainly|of course|absolutely|ok(ay)?|here|below|based on|after|i|i['’](ve|ll|d)"
    r"|the (best|final|following|\w+ translation)|hier|gerne?|voici|bien sûr|aquí|claro|ecco)\b",
    re.I,
)
FINAL_LABEL = re.compile(
    r"\W*(the )?(final|best|merged|combined|ensembled?)( possible)?( \w+)? "
    r"(translation|answer|version)( is)?\W*:",
    re.I,
)
NOTE = re.compile(
    r"(?:^|(?<=[.!?] ))\W*(?:"
    r"(?:translator['’]s |translation )?(?:notes?|n\.?b\.?|explanation|reason(?:ing)?|rationale"
    r"|comment|alternative(?:ly|s)?|literal(?:ly)?|lit\.|hinweis|anmerkung|erklärung|remarque"
    r"|explication|nota|poznámka|примечание|примітка|注|참고)[*_ ]*[:：]"
    r"|(?:please )?note that|let me know|(?:i )?hope (?:this|that)|feel free"
    r"|(?:this|the|my) (?:\w+ )?translation|(?:\w+ )?candidate \d|i (?:chose|combined|kept|used)\b"
    r")",
    re.I,
)
