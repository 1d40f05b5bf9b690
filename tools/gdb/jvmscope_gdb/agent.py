"""Loads the JVMTI agent of tools/gdb/agent into the JVMs that gdb starts, and talks to it."""

import ctypes
import os
import re
import struct
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import gdb

from .cpu import current_cpu
from .front_end import output_of
from .session import WORD_MASK
from .stubs import Stubs
from .tracker import Trackers

_NOTIFY = "jvmscope_agent_notify"
_VARIABLE = "JAVA_TOOL_OPTIONS"
# struct mailbox
_WORDS = "serial", "hold", "step_serial", "step_tid", "step_kind", "step_frames"
_WORD = struct.Struct("<Q")
REQUESTS_SIZE = 1 << 16

Records = list[list[str]]


def first_argument() -> int:
    return int(gdb.newest_frame().read_register(current_cpu().argument)) & WORD_MASK


@dataclass
class Link:
    """To the agent of a JVM that has started."""

    inferior: gdb.Inferior
    mailbox: int
    follow: int
    jni_functions: range
    reports_throws: bool
    wait_signal: int  # 0 if the agent has none
    home: Path
    waiter: int = 0  # the thread that has stopped in the program's C code, if one has
    requests: str = ""
    serial: int = 0

    def write(self, **words: int) -> None:
        for name, value in words.items():
            address = self.mailbox + _WORD.size * _WORDS.index(name)
            self.inferior.write_memory(address, _WORD.pack(value))

    def request(self, requests: str) -> None:
        if requests == self.requests:
            return
        data = requests.encode() + b"\0"
        if len(data) > REQUESTS_SIZE:
            gdb.write("jvmscope: too many Java breakpoints to set; delete some\n", gdb.STDERR)
            return
        self.write(serial=self.serial + 1)
        self.inferior.write_memory(self.mailbox + _WORD.size * len(_WORDS), data)
        self.requests, self.serial = requests, self.serial + 2
        self.write(serial=self.serial)

    def delay_waiter(self) -> None:
        """When it goes on, it waits for the agent's thread, or it could pass a new breakpoint."""
        if self.waiter and self.wait_signal:
            ctypes.CDLL(None).tgkill(self.inferior.pid, self.waiter, self.wait_signal)

    def call(self) -> bool:
        """Has the selected thread follow the mailbox. Other threads run meanwhile."""
        self.write(hold=True)
        try:
            with_settings = "with language c -- with scheduler-locking off --"
            call = f"output ((int (*)(void)) {self.follow:#x})() != 0"
            return not output_of(f"{with_settings} {call}").endswith("0")
        finally:
            if self.inferior.pid:
                self.write(hold=False)


class _Setting(gdb.Parameter):
    """Java breakpoints and steps need it. It takes effect at the next `run`."""

    set_doc = "Set whether a JVM that gdb starts loads jvmscope's agent."
    show_doc = "Show whether a JVM that gdb starts loads jvmscope's agent."

    def __init__(self, changed: Callable[[], None]) -> None:
        super().__init__("jvm-agent", gdb.COMMAND_RUNNING, gdb.PARAM_BOOLEAN)
        self.value = False
        self._changed = changed

    def get_set_string(self) -> str:
        self._changed()
        return ""


class _Listener(gdb.Breakpoint):
    def __init__(self, hear: Callable[[], None]) -> None:
        super().__init__(function=_NOTIFY, internal=True, qualified=True)
        self._hear = hear

    def stop(self) -> bool:
        self._hear()
        return False


class Agent:
    def __init__(self, trackers: Trackers, library: Path) -> None:
        self.link: Link | None = None
        self.handlers: dict[str, list[Callable[[Records], None]]] = {
            "ready": [self._on_ready],
            "failed": [self._on_failure],
        }
        self._trackers = trackers
        self._library = library.resolve()
        self._setting = _Setting(self.offer)
        self._listener: _Listener | None = None
        self._failure = ""

    def on(self, kind: str, handler: Callable[[Records], None]) -> None:
        self.handlers.setdefault(kind, []).append(handler)

    def offer(self) -> None:
        """Puts the agent into the program's environment, or takes it out."""
        shown = output_of(f"show environment {_VARIABLE}")
        options = shown.partition(f"{_VARIABLE} = ")[2].removesuffix("\n")
        wanted = re.sub(rf' ?"-agentpath:{re.escape(str(self._library))}=[\w,]+"', "", options)
        requests = (getattr(each, "request", "") for each in gdb.breakpoints())
        throws = ",throws" * any(each.startswith("throw ") for each in requests)
        if not self._why_not_offered():
            wanted = f'{wanted} "-agentpath:{self._library}={os.getpid()}{throws}"'.lstrip()
        if wanted != options:
            gdb.execute(
                f"set environment {_VARIABLE} {wanted}" if wanted else f"unset env {_VARIABLE}"
            )

    def _why_not_offered(self) -> str:
        if not self._library.exists():
            return "this jvmscope was built without its agent; build it with a JDK installed"
        if not self._setting.value:
            return "the agent is left out; use `set jvm-agent on`, then `run`"
        if re.search('[="]', str(self._library)):
            return f"a JVM cannot load {self._library}; install jvmscope under a plainer path"
        return ""

    def why_absent(self) -> str:
        """Empty if the agent is there, or will be."""
        inferior = gdb.selected_inferior()
        if self.link and self.link.inferior == inferior:
            return ""
        if inferior.connection and inferior.connection.type == "core":
            return "a core does not run"
        if inferior.pid and inferior.was_attached:
            return "a JVM allows that only to an agent that it started with; start it with `run`"
        return self._failure or self._why_not_offered()

    def notice(self, objfile: gdb.Objfile) -> None:
        is_ours = Path(objfile.filename or "") == self._library
        if is_ours and not (self._listener and self._listener.is_valid()):
            self._listener = _Listener(self._trackers.safely(self._hear, None))

    def forget(self) -> None:
        self.link, self._failure = None, ""

    def _hear(self) -> None:
        text = gdb.Value(first_argument()).cast(gdb.Value(" ").type.target().pointer())
        lines = text.string("utf-8", errors="replace").split("\n")
        records = [line.split("\t") for line in lines]
        for handler in self.handlers.get(records[0][0], ()):
            handler(records)

    def _on_ready(self, records: Records) -> None:
        *numbers, wait_signal, home = records[0][1:]
        mailbox, area, size, thrown, written, follow, table, table_size, throws = map(int, numbers)
        tracker = self._trackers.current()
        tracker.stubs = Stubs(range(area, area + size), (thrown, written), follow)
        jdk = Path(home.removesuffix("/jre")).resolve()
        functions = range(table, table + table_size)
        self.link = Link(
            tracker.inferior, mailbox, follow, functions, bool(throws), int(wait_signal), jdk
        )

    def _on_failure(self, records: Records) -> None:
        self._failure = records[0][1]
        gdb.write(f"jvmscope: there will be no Java breakpoints: {self._failure}\n", gdb.STDERR)
