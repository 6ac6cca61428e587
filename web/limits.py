"""How much the service takes. docs/web.md states these figures."""

from ..core.errors import InputError

BODY_BYTES = 2_000_000
FILE_BYTES = 20_000_000
TEXTS = 1000
TEXT_CHARACTERS = 100_000
FILE_CHARACTERS = 2_000_000
FILE_SEGMENTS = 50_000
# A segment is never divided between batches, so a longer one would hold up other requests.
SEGMENT_CHARACTERS = 10_000
# A client that stalls in the middle of its request would otherwise keep the service from stopping.
SILENT_SECONDS = 30
WAITING_REQUESTS = 128
WAITING_FILES = 4
DOWNLOAD_SECONDS = 1800
DOWNLOAD_BYTES = 200_000_000


class TooLarge(InputError):
    """Each API has its own status for this."""


def check_size(what: str, size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise TooLarge(f"{what} is over the limit of {limit:,} {unit}. Send it in smaller parts.")
