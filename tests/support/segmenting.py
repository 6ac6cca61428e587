"""Translating texts with a plain function, as the `Translator` does with a strategy."""

from pivotmt.text.segments import Segmented


def translate_segments(texts, source, target, translate, **options):
    segmented = Segmented(texts, source, target, **options)
    while sentences := segmented.wanted():
        segmented.take(sentences, translate(sentences))
    return segmented.segments()
