"""An output too short to hold its source, or too long to say only what its source says."""

import regex

from .checked_text import CheckedText
from .loop import has_loop

_STOPS = r"\p{Sentence_Terminal}…།|"  # People type a bar for the danda.
_FINAL_STOP = regex.compile(rf"""(?r)[{_STOPS}:-][\s"'\p{{Pi}}\p{{Pf}}\p{{Pe}}\p{{Cf}}]*\Z""")
# A stop after a whole word and before another sentence, which excludes most abbreviations.
_INNER_STOP = regex.compile(
    rf"""(?<=[\p{{Ll}}\p{{Lo}}\p{{M}}]{{3}})[{_STOPS}]["\p{{Pi}}\p{{Pf}}]?\s+(?=[^\p{{Ll}}\d])"""
    r"|[。！？](?=.)"
)
_WITHOUT_FINAL_STOP = ("tha", "lao", "dzo")
# Short phrases vary most: "Thank you very much" is "Merci".
_SLACK = 6
# A term or an abbreviation may take a whole phrase in another language.
_ROOM_TO_EXPLAIN = 25
# The median length of a language's text against English, beyond what its script explains.
_BY_LENGTH = {
    0.9: "ces dzo ewe snd",
    1.0: """afr arb ast ben dan eng fao guj heb hin hrv ibo jpn kmr mya nno nob npi pan pbt pes
        por slk slv smo srp swe tat ukr urd wol zho""",
    1.1: """als amh bak bel bod bos bul cat cym est gaz gle glg hau hye isl kat kaz khk kir
        kor lit lvs mar mkd mlt mri nya prs sin swh tel tgk tir tur vie yor yue zsm zul""",
    1.2: """azj ckb deu ell eus fin fra hun ind ita kan kin lao ltz nld nso pol ron rus som spa
        tgl tha tuk xho""",
    1.3: "bem fij mal sna ssw tsn uzn",
    1.4: "khm plt tam",
    1.6: "uig",
}
_LENGTHS = {code: length for length, codes in _BY_LENGTH.items() for code in codes.split()}
# These were measured on a thousand lines, and the others on fifty by one translator.
_WELL_MEASURED = frozenset(
    """afr arb ast cat ces deu eng fra hrv ita jpn kor nld pbt por ron rus spa ukr urd
    zho""".split()  # noqa: SIM905
)
# A language that was never measured may be this terse, or this wordy.
_TERSEST, _WORDIEST = 0.85, 1.3


def is_truncated(source: CheckedText, output: CheckedText) -> bool:
    """Whether it is far too short, or rather short and lacks the final stop or a sentence."""
    if not output.words:
        return bool(source.words) or (bool(source.text.strip()) and not output.text.strip())
    language = output.language[:3]
    ratio = _LENGTHS.get(language, _TERSEST) / _LENGTHS.get(source.language[:3], _WORDIEST)
    expected = max(1, source.size * ratio)
    is_well_known = {source.language[:3], language} <= _WELL_MEASURED
    if output.size >= (0.8 if is_well_known else 0.7) * expected:
        return False
    share = (output.size + _SLACK) / expected
    if share < 0.55:
        return True
    # Whether writers end a sentence with a stop is known only for the measured languages.
    if language in _WITHOUT_FINAL_STOP or language not in _LENGTHS:
        return False
    if _FINAL_STOP.match(source.prose) and not _FINAL_STOP.match(output.prose):
        return share < 1
    return share < 0.7 and _inner_stops(output) < _inner_stops(source)


def is_too_long(source: CheckedText, output: CheckedText) -> bool:
    """Whether it is about twice as long as it should be. A loop has a flag of its own."""
    languages = source.language[:3], output.language[:3]
    ratio = _LENGTHS.get(languages[1], _WORDIEST) / _LENGTHS.get(languages[0], _TERSEST)
    most = 1.7 if _WELL_MEASURED.issuperset(languages) else 2.0
    is_long = output.size > most * source.size * ratio + _ROOM_TO_EXPLAIN
    return is_long and not has_loop(source, output)


def _inner_stops(checked: CheckedText) -> int:
    return len(_INNER_STOP.findall(checked.prose.rstrip()))
