"""Input size limits. Input that exceeds one is refused before any work is done."""

from accord.errors import InputError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 500_000_000
MAX_BYTES = 2_000_000_000  # of a file, after decompression
MAX_CLASSES = 500
MAX_RESAMPLES = 10_000
MAX_REPEATS = 100
MAX_PERIODS = 2_000
MAX_GROUPS = 5_000


def enforce_limit(count: float, limit: int, quantity: str, remedy: str) -> None:
    """Raise `InputError`, naming `quantity` and `remedy`, if `count` exceeds `limit`."""
    if count > limit:
        raise InputError(f"{quantity}: more than the limit of {limit:,}. {remedy}")
