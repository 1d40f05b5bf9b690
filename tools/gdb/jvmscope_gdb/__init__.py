"""The gdb plug-in. All that it says about a JVM comes from libjvmscope."""

import functools
from pathlib import Path

import gdb

from . import commands, conditions
from .control import Control
from .expressions import StubPrinter, define_functions
from .frame_filter import Filter
from .hooks import Hooks
from .jni_printer import JniPrinter
from .library import Library
from .printing import Print
from .signals import SignalCatcher
from .stepping import ends_silently
from .symbols import Symbols
from .tracker import Trackers
from .unwinder import Unwinder


class Plugin:
    def __init__(self, lib: Library, agent_library: Path) -> None:
        self.trackers = trackers = Trackers(lib)
        symbols = Symbols()
        self._hooks = Hooks(trackers, symbols)
        self._control = Control(trackers, symbols, agent_library)
        define_functions(trackers)
        conditions.define(trackers)
        self._print: Print | None = None
        self._signals = SignalCatcher(trackers)
        commands.register(trackers, self._control.stop_at)
        frame_filter = gdb.frame_filters[Filter.name] = Filter(trackers)
        printers = frame_filter.printer, JniPrinter(trackers), StubPrinter(trackers, symbols)
        gdb.pretty_printers.extend(printers)
        self._unwinder = Unwinder(trackers)

        events = gdb.events
        for registry, handler in (
            (events.new_objfile, self._on_new_objfile),
            (events.clear_objfiles, self._on_clear_objfiles),
            (events.exited, self._on_exit),
            (events.cont, self._on_continue),
            (events.inferior_call, self._on_call),
            (events.stop, self._on_stop),
            (events.memory_changed, self._on_memory_changed),
            (events.register_changed, self._on_register_changed),
        ):
            registry.connect(trackers.safely(handler, None))
        for objfile in gdb.objfiles():
            trackers.safely(self._notice, None)(objfile)

    def _notice(self, objfile: gdb.Objfile) -> None:
        # The program space's unwinders come before any rival, which is global.
        if self._unwinder not in objfile.progspace.frame_unwinders:
            objfile.progspace.frame_unwinders.append(self._unwinder)
        self._control.notice(objfile)
        if not self.trackers.is_vm_library(objfile):
            return
        tracker = self.trackers.current()
        if tracker.has_vm or not tracker.pid:
            return
        tracker.activate()
        self._hooks.define()
        if not self._print:
            self._print = Print(self.trackers, commands.java_text)
            commands.define_calls()
        if tracker.inferior.connection.type == "native":
            # The library may be loading in the midst of a `run`.
            tracker.running = any(thread.is_running() for thread in tracker.inferior.threads())
            self._signals.arm()
        if not tracker.running:
            gdb.invalidate_cached_frames()

    def _on_new_objfile(self, event: gdb.NewObjFileEvent) -> None:
        self._notice(event.new_objfile)

    def _on_clear_objfiles(self, event: gdb.ClearObjFilesEvent) -> None:
        for inferior in gdb.inferiors():
            if inferior.progspace == event.progspace:
                self.trackers.drop(inferior)

    def _on_exit(self, event: gdb.ExitedEvent) -> None:
        self._control.on_exit(event.inferior)
        self.trackers.drop(event.inferior)

    def _on_continue(self, _event: gdb.ContinueEvent) -> None:
        tracker = self.trackers.current()
        tracker.running = True
        self._control.stepper.on_continue()
        self._hooks.unmute()
        tracker.forget_frames()
        if tracker.has_vm and tracker.inferior.connection.type == "native":
            self._signals.arm()

    def _on_call(self, event: object) -> None:
        """No stop is announced after a call."""
        if isinstance(event, gdb.InferiorCallPostEvent):
            tracker = self.trackers.current()
            tracker.running = any(thread.is_running() for thread in tracker.inferior.threads())
            tracker.forget_reads()

    def _on_stop(self, event: gdb.StopEvent) -> None:
        tracker = self.trackers.current()
        tracker.running = any(thread.is_running() for thread in tracker.inferior.threads())
        if tracker.has_vm:
            self._control.stepper.end()
            tracker.forget_frames()
            gdb.invalidate_cached_frames()
            if ends_silently(event):
                self._control.stepper.report(self._hooks.native_frame_text())
            else:
                gdb.write(self._control.report(event))
                self._hooks.show("frame")
            self._control.stepper.choose_waiter()

    def _on_memory_changed(self, _event: gdb.MemoryChangedEvent) -> None:
        self.trackers.current().forget_reads()

    def _on_register_changed(self, _event: gdb.RegisterChangedEvent) -> None:
        self.trackers.current().forget_frames()


@functools.cache
def install(bridge: Path) -> Plugin | None:
    """Sourcing the plug-in again does nothing."""
    try:
        return Plugin(Library(bridge), bridge.with_name("gdb_agent.so"))
    except OSError as error:
        gdb.write(f"jvmscope: cannot load the plug-in: {error}; install it again\n", gdb.STDERR)
        return None
