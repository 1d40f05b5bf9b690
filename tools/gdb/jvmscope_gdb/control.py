"""Joins the parts that stop and step a JVM in its Java code."""

from pathlib import Path

import gdb

from . import occasions
from .agent import Agent
from .breakpoints import Breakpoints
from .front_end import define_hooks
from .stepping import Stepper
from .symbols import Symbols
from .tracker import Trackers
from .watchpoints import WatchpointGuard

_RESUMING = "step", "next", "finish", "until", "advance", "jump", "return"
_LAUNCHER_FILES = "java", "libjli.so"


class Control(gdb.Command):
    """Prepare the JVM for one of gdb's commands. Hooks run this before gdb's own.
    Usage: jvm-before run|step|next|finish
    """

    def __init__(self, trackers: Trackers, symbols: Symbols, agent_library: Path) -> None:
        super().__init__("jvm-before", gdb.COMMAND_OBSCURE)
        self._trackers, self._symbols = trackers, symbols
        self._agent = Agent(trackers, agent_library)
        self._agent.on("fieldless", occasions.on_missing_field)
        self.stepper = Stepper(trackers, self._agent)
        self._breakpoints = Breakpoints(trackers, self._agent, symbols)
        self._watchpoints = WatchpointGuard(trackers)
        self._before = trackers.safely(self._refusal, None)
        self._active = False

    def invoke(self, argument: str, _from_tty: bool) -> None:
        if refusal := self._before(argument):
            raise refusal

    def _refusal(self, command: str) -> gdb.GdbError | None:
        try:
            if command == "run":
                self._agent.offer()
            else:
                self.stepper.before(command)
        except gdb.GdbError as refusal:
            return refusal
        return None

    def notice(self, objfile: gdb.Objfile) -> None:
        self._agent.notice(objfile)
        is_java = Path(objfile.filename or "").name in _LAUNCHER_FILES
        if not self._active and (is_java or self._trackers.is_vm_library(objfile)):
            self._active = True
            hooks = {f"hook-{each}": f"jvm-before {each}" for each in _RESUMING}
            define_hooks(hooks | {"hook-run": "jvm-before run"})
            if gdb.parameter("breakpoint pending") is None:
                gdb.execute("set breakpoint pending on")

    def stop_at(self, command: str, operands: list[str]) -> None:
        occasions.create(self._trackers, self._agent, command, operands)

    def report(self, event: gdb.StopEvent) -> str:
        """What is to be said of an exception or a field."""
        hit = getattr(event, "breakpoints", ())
        return "".join(each.report() for each in hit if isinstance(each, occasions.Occasion))

    def on_exit(self, inferior: gdb.Inferior) -> None:
        if not self._agent.link or self._agent.link.inferior == inferior:
            self._agent.forget()
            self.stepper.forget()
            self._symbols.unload()
