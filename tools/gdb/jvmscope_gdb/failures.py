"""Turns a failure into the kind of error that gdb prints as its own."""

import contextlib
from collections.abc import Iterator

import gdb

from .frame_filter import spelled
from .library import OUT_OF_MEMORY, LibraryCrashError, LibraryError
from .tracker import Tracker


@contextlib.contextmanager
def failing_as_gdb_does(tracker: Tracker) -> Iterator[Tracker]:
    try:
        yield tracker
    except LibraryCrashError as crash:
        tracker.abandon()
        raise gdb.GdbError(f"jvmscope failed ({crash}); please report this") from None
    except MemoryError:
        tracker.give_memory_back()
        raise gdb.GdbError(f"jvmscope: {OUT_OF_MEMORY}") from None
    except (LibraryError, gdb.error, gdb.GdbError) as error:
        raise gdb.GdbError(spelled(str(error))) from None
