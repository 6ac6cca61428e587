"""What a job's model does for the text around a strategy."""

from collections.abc import Callable
from functools import partial

from ...core.families import family_named
from ...core.records import Segment
from ...text.segments import translate_segments
from .job import Job


def segment_translator(job: Job) -> Callable[..., list[Segment]]:
    """`translate_segments` for this job. It still takes the texts and `translate`."""
    decoder = job.decoder
    return partial(
        translate_segments,
        source=job.source,
        target=job.target,
        split=job.settings.split,
        preprocess=job.settings.preprocess,
        moses_punctuation=bool(decoder and family_named(decoder.facts.family).moses_punctuation),
    )
