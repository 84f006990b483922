"""Standard streams that tolerate a closed pipe or descriptor, so that the exit code is kept."""

import errno
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast

CLOSED_STREAM_ERRORS = (errno.EPIPE, errno.EBADF, errno.EINVAL)  # Windows raises EINVAL.


class _TolerantStream:
    """A proxy of a text stream that discards output once nothing reads the stream."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._call_or_discard(lambda: self._stream.write(text))
        return len(text)

    def flush(self) -> None:
        self._call_or_discard(self._stream.flush)

    def _call_or_discard(self, operation: Callable[[], object]) -> None:
        try:
            operation()
        except OSError as error:
            if error.errno not in CLOSED_STREAM_ERRORS:
                raise
            # Otherwise the interpreter's final flush fails too, and sets the exit code to 120.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())


@contextmanager
def tolerate_closed_streams() -> Iterator[None]:
    """Within the block, discard what is written to a closed standard output or standard error."""
    with ExitStack() as stack:
        for stream, redirect in ((sys.stdout, redirect_stdout), (sys.stderr, redirect_stderr)):
            # Python sets a stream to None if its descriptor is closed at startup.
            target = stream or stack.enter_context(open(os.devnull, "w"))  # noqa: PTH123
            stack.enter_context(redirect(cast("TextIO", _TolerantStream(target))))
        yield
