"""Threads and their frames."""

from dataclasses import dataclass
from typing import Any

from . import _abi
from ._session import Handle, UnknownValueError, decoded
from ._values import Object, convert, evaluate, object_at


class _Text:
    """A property that is one accessor's text, or None."""

    def __init__(self, accessor: str) -> None:
        self._accessor = accessor

    def __get__(self, owner: "Thread | Frame | None", _: object = None) -> str | None:
        text: str | None = owner._handle.call(self._accessor) if owner else None
        return text


class Frame:
    """A Java or native frame. What does not apply, or is not known, is None."""

    class_name = _Text("frame_class")
    method = _Text("frame_method")
    descriptor = _Text("frame_descriptor")
    tier = _Text("frame_tier")
    function = _Text("frame_function")
    module = _Text("frame_module")
    file = _Text("frame_file")

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    @property
    def title(self) -> str:
        return str(self._handle.call("frame_title"))

    @property
    def kind(self) -> str:
        """As in the JSON of `jvmscope stack`: "interpreted", "compiled", "native" and so on."""
        return str(self._handle.session.call("frame_kind_name", self._handle.call("frame_kind")))

    @property
    def is_java(self) -> bool:
        return bool(self._handle.call("frame_flags") & _abi.FLAG_JAVA)

    @property
    def approximate(self) -> bool:
        """Its line and inlining are only the nearest known."""
        return bool(self._handle.call("frame_flags") & _abi.FLAG_APPROXIMATE)

    @property
    def line(self) -> int | None:
        return self._handle.call("frame_line") or None

    @property
    def bci(self) -> int | None:
        bci: int = self._handle.call("frame_bci")
        return bci if bci >= 0 else None

    @property
    def pc(self) -> int | None:
        return self._handle.call("frame_pc") or None

    @property
    def locals(self) -> dict[str, Any]:
        """Of a native frame, those of its own function, without the inlined ones."""
        handle = self._handle
        if handle.call("frame_kind") == _abi.FRAME_NATIVE:
            handle.call("read_native_frame")
            functions = _abi.Functions.from_address(handle.call("frame_functions"))
            if functions.no_locals_because:
                raise UnknownValueError(decoded(functions.no_locals_because))
            own = functions.items[functions.count - 1] if functions.count else None
            report = own and _abi.Function.from_address(own).locals
        else:
            report = handle.call("read_locals")
        values = map(handle.other, _abi.items(report) if report else ())
        return {value.call("value_name"): convert(value) for value in values}

    def evaluate(self, expression: str) -> Any:
        """What `jvmscope print` takes, with this frame's variables in scope."""
        return evaluate(self._handle, expression, self._handle.pointer)

    def __repr__(self) -> str:
        return "<a frame of an earlier moment>" if self._handle.stale else f"<Frame {self.title}>"


@dataclass(frozen=True)
class Wait:
    kind: str
    description: str
    holder: str | None
    """The name of the thread that can end it."""
    object: Any
    """The Java object that is waited on, or None."""


class Thread:
    """A Java, VM or native thread."""

    state = _Text("thread_state")
    incomplete = _Text("thread_stopped_because")
    """Why frames are missing; None when the stack is whole."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    @property
    def name(self) -> str:
        return str(self._handle.call("thread_name"))

    @property
    def tid(self) -> int | None:
        """None for a virtual thread."""
        return self._handle.call("thread_tid") or None

    @property
    def is_java(self) -> bool:
        return bool(self._handle.call("thread_is_java"))

    @property
    def is_virtual(self) -> bool:
        return bool(self._handle.call("thread_is_virtual"))

    @property
    def daemon(self) -> bool | None:
        details = self._handle.call("read_thread_details").contents
        return bool(details.daemon) if details.has_daemon else None

    @property
    def waits_for(self) -> Wait | None:
        if not (pointer := self._handle.call("read_thread_details").contents.wait):
            return None
        wait = self._handle.other(pointer)
        kind, description, holder = map(wait.call, ("wait_kind", "wait_description", "wait_holder"))
        return Wait(kind, description, holder, object_at(wait, wait.call("wait_object")))

    @property
    def object(self) -> Object | None:
        """Its java.lang.Thread."""
        found: Object | None = object_at(self._handle, self._handle.call("thread_object"))
        return found

    @property
    def frames(self) -> list[Frame]:
        """The innermost first, numbered as by `jvmscope stack`."""
        handle = self._handle
        count = handle.call("thread_frame_count")
        return [Frame(handle.other(handle.call("thread_frame", index))) for index in range(count)]

    def __repr__(self) -> str:
        return (
            "<a thread of an earlier moment>" if self._handle.stale else f"<Thread {self.name!r}>"
        )
