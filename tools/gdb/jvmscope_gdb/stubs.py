"""Where the agent's stubs are, and how gdb's own steps are kept from ending in the JVM's code."""

from dataclasses import dataclass

from .classes import STUB_SIZE


@dataclass(frozen=True)
class Stubs:
    area: range
    named: tuple[int, ...]
    stand_in: int  # the start of a function that has unwind data

    @property
    def way_out(self) -> int:
        return self.area.start

    @property
    def nowhere(self) -> int:
        """It is never run."""
        return self.area.start + STUB_SIZE

    def __contains__(self, pc: int) -> bool:
        in_area = self.nowhere + STUB_SIZE <= pc < self.area.stop
        return in_area or any(0 <= pc - each < STUB_SIZE for each in self.named)


@dataclass
class Detour:
    """gdb steps over a call by running to its return address. So when a step leaves its frame for
    the JVM, the unwinder says that this is a call which returns to nowhere. The thread then runs
    until the agent has found where the step ends.
    """

    tid: int
    frame_sp: int  # in the id of the frame that the command is about
    level: int | None = None  # for `finish`: that frame itself returns to nowhere
    library: str | None = None  # that frame's, if it is C's
    exit: int | None = None  # the first instruction outside it
