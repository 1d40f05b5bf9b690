"""Refuses gdb's `watch` on a Java local. gdb has only the agent's copy, which is soon gone."""

import re

import gdb

from .expressions import stub_variables
from .session import WORD_MASK
from .tracker import Trackers


class WatchpointGuard:
    def __init__(self, trackers: Trackers) -> None:
        self._trackers = trackers
        self._refused: list[gdb.Breakpoint] = []
        gdb.events.breakpoint_created.connect(trackers.safely(self._on_created, None))
        gdb.events.cont.connect(trackers.safely(self._on_continue, None))

    def _on_created(self, watchpoint: gdb.Breakpoint) -> None:
        stubs = self._trackers.current().stubs
        if not stubs or not watchpoint.expression:
            return
        frame = gdb.selected_frame()
        variables = stub_variables(frame) if frame.pc() & WORD_MASK in stubs else []
        if any(each.name in re.findall(r"[\w$]+", watchpoint.expression) for each in variables):
            watchpoint.enabled = False
            self._refused.append(watchpoint)  # gdb is not yet done with it
            reason = "a Java local cannot be watched; use a condition, or `jvm watch` for a field"
            gdb.write(f"Watchpoint {watchpoint.number} is dropped: {reason}.\n", gdb.STDERR)

    def _on_continue(self, _event: gdb.ContinueEvent) -> None:
        while self._refused:
            if (each := self._refused.pop()).is_valid():
                each.delete()
