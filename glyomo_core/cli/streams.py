"""Standard output and error that never stop a run: the results are in files, and matter more than the messages."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast


class Stream:
    """Escapes what its encoding lacks, such as a file name that is not UTF-8, and goes quiet once a write fails."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.failure: OSError | None = None
        """Why text was lost, unless its reader had gone, as after `| head -1`."""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        encoding = self._stream.encoding or "utf-8"
        self._attempt(lambda: self._stream.write(text.encode(encoding, "backslashreplace").decode(encoding)))
        return len(text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def _attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except OSError as error:
            self.failure = None if isinstance(error, BrokenPipeError) else error
            # Python flushes once more as it exits, and would print the error then.
            os.dup2(nowhere := os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
            os.close(nowhere)


@contextmanager
def guarded_streams() -> Iterator[Stream]:
    """Yields standard output. Either may have been closed before the program began."""
    with ExitStack() as stack:
        nowhere = stack.enter_context(open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123
        out, errors = Stream(sys.stdout or nowhere), Stream(sys.stderr or nowhere)
        stack.enter_context(redirect_stdout(cast(TextIO, out)))
        stack.enter_context(redirect_stderr(cast(TextIO, errors)))
        stack.callback(out.flush)
        yield out
