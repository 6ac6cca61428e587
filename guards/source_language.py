"""Catching a wrong `--from`."""

from ..core.languages import language_name
from . import language_id

# A few words may be a name or a quotation.
_FEWEST_BYTES_TO_WARN = 40


def doubt_about(name: str, sample: str, source: str) -> str | None:
    """A warning, if an input's sample is plainly in another language than `source`."""
    if len(sample.encode()) < _FEWEST_BYTES_TO_WARN or not language_id.is_off_target(
        sample, source
    ):
        return None
    found = language_id.detect(sample)
    if found is None or language_id.are_varieties(found, source):
        return None
    return (
        f"{name} seems to be in {language_name(found)} ({found}), not "
        f"{language_name(source)}. Check --from, or give --from auto."
    )
