"""Lets through the signals that are part of a JVM's work, and stops at the others."""

import ctypes
import signal
from itertools import takewhile

import gdb

from . import library
from .library import OsThread
from .session import WORD_MASK
from .tracker import Trackers

_CONDITION = "$_jvm_unexpected_signal()"
_FIRST_REAL_TIME_SIGNAL = 32


def add_signal(thread: OsThread) -> None:
    """Fills in the signal that the selected thread is stopped at."""
    info = gdb.parse_and_eval("$_siginfo")
    thread.signal, thread.signal_code = int(info["si_signo"]), int(info["si_code"])
    thread.signal_address = int(info["_sifields"]["_sigfault"]["si_addr"]) & WORD_MASK


def _gdb_name(number: int) -> str:
    return signal.Signals(number).name if number < _FIRST_REAL_TIME_SIGNAL else f"SIG{number}"


class SignalCatcher(gdb.Function):
    """Whether the signal that the thread has received is anything but the JVM's routine."""

    def __init__(self, trackers: Trackers) -> None:
        super().__init__(_CONDITION.strip("$()"))
        self._trackers = trackers
        self._judge = trackers.safely(self._is_unexpected, True)
        self._catchpoint: int | None = None

    def invoke(self) -> bool:
        return self._judge()

    def arm(self) -> None:
        """A catchpoint is the one way to decide on a signal before a front end hears of a stop."""
        if any(each.number == self._catchpoint for each in gdb.breakpoints()):
            return
        names = map(_gdb_name, takewhile(bool, self._trackers.lib.routine_signals()))
        users_last = gdb.convenience_variable("bpnum")
        gdb.execute(f"catch signal {' '.join(names)}", to_string=True)
        self._catchpoint = int(gdb.convenience_variable("bpnum"))
        gdb.set_convenience_variable("bpnum", users_last)
        gdb.execute(f"with language c -- condition {self._catchpoint} {_CONDITION}", to_string=True)

    def _is_unexpected(self) -> bool:
        tracker = self._trackers.current()
        if not tracker.has_vm:
            return True
        registers = tracker.session().registers_of(gdb.newest_frame())
        thread = registers.thread(gdb.selected_thread().ptid[1])
        session = tracker.moment()
        add_signal(thread)
        verdict = ctypes.c_int(session.read("read_signal", ctypes.byref(thread))).value
        tracker.forget_reads()
        return verdict != library.SIGNAL_ROUTINE
