"""An output too short to hold its source."""

import regex

from .passage import Passage

_STOPS = r"\p{Sentence_Terminal}…།"
_FINAL_STOP = regex.compile(rf"""(?r)[{_STOPS}:-][\s"'\p{{Pi}}\p{{Pf}}\p{{Pe}}\p{{Cf}}]*\Z""")
# A stop after a whole word and before another sentence, which excludes most abbreviations.
_INNER_STOP = regex.compile(
    rf"""(?<=[\p{{Ll}}\p{{Lo}}\p{{M}}]{{3}})[{_STOPS}]["\p{{Pi}}\p{{Pf}}]?\s+(?=[^\p{{Ll}}\d])"""
    r"|[。！？](?=.)"
)
_WITHOUT_FINAL_STOP = ("Thai", "Laoo")
# Short phrases vary most: "Thank you very much" is "Merci".
_SLACK = 6
_WORDY = """ban bjn bug ceb deu ell fra hun ilo ind ita jav kat khm kmb ltz mar min mri nld quy ron
    rus smo spa srd ssw sun tam tgl uig uzn vie zsm"""
_TERSE = "bam bho ces fon kbp mag pbt pes prs tzm wol"
# The length of a language's text against English, beyond what its script explains.
_LENGTHS: dict[str, float] = {
    code: length for codes, length in ((_WORDY, 1.15), (_TERSE, 0.88)) for code in codes.split()
}


def is_truncated(source: Passage, output: Passage) -> bool:
    """Whether it is far too short, or rather short and lacks the final stop or a sentence."""
    if not output.words:
        return bool(source.words) or (bool(source.text.strip()) and not output.text.strip())
    expected = max(1, source.size * _length(output.language) / _length(source.language))
    if output.size >= 0.8 * expected:
        return False
    share = (output.size + _SLACK) / expected
    if share < 0.55:
        return True
    if output.language.endswith(_WITHOUT_FINAL_STOP):
        return False
    if _FINAL_STOP.search(source.prose) and not _FINAL_STOP.search(output.prose):
        return share < 1
    return share < 0.7 and _inner_stops(output) < _inner_stops(source)


def _length(language: str) -> float:
    return _LENGTHS.get(language[:3], 1)


def _inner_stops(passage: Passage) -> int:
    return len(_INNER_STOP.findall(passage.prose.rstrip()))
