"""The declarations of include/jvmscope, for this package and the gdb plug-in.

A struct is named as in C, and may leave out its last members. tests/test_python.py holds every
declaration here against the headers.
"""

import ctypes
from ctypes import (
    POINTER,
    c_bool,
    c_char_p,
    c_int,
    c_int64,
    c_size_t,
    c_uint,
    c_uint32,
    c_uint64,
    c_void_p,
)
from typing import Any

ERROR_NOT_FOUND, ERROR_NO_JVM = 2, 5
OUT_OF_MEMORY = "out of memory; raise the memory limit or ask for less at once"
FRAME_NATIVE, FRAME_STUB, FRAME_SIGNAL = range(3)
FRAME_INLINED, FRAME_NATIVE_METHOD = 5, 6
FLAG_JAVA, FLAG_APPROXIMATE, FLAG_GAP_FOLLOWS = 1 << 0, 1 << 2, 1 << 5
VALUE_LIVE = 0
VALUE_PARAMETER, VALUE_ARRAY, VALUE_EXPANDED, VALUE_TRUNCATED = (1 << bit for bit in range(4))
VALUE_SCALAR_REPLACED, VALUE_SIMPLE, VALUE_NATIVE = (1 << bit for bit in range(6, 9))
VIEW_FIELDS, VIEW_CONTENTS, VIEW_BOTH = range(3)
REGISTER_PC, REGISTER_SP, REGISTER_THREAD_POINTER, REGISTER_SIGNATURE_MASK = range(4)
SIGNAL_ROUTINE = 2
ESCAPE_CONTROLS = 1

ReadCallback = ctypes.CFUNCTYPE(c_size_t, c_void_p, c_uint64, c_void_p, c_size_t)
MappingsCallback = ctypes.CFUNCTYPE(c_void_p, c_void_p)
ThreadCallback = ctypes.CFUNCTYPE(c_void_p, c_void_p, c_size_t)


class Error(ctypes.Structure):
    _fields_ = (("code", c_int), ("message", ctypes.c_char * 2048))


class OpenOptions(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("sysroot", c_char_p),
        ("library_paths", POINTER(c_char_p)),
        ("source_paths", POINTER(c_char_p)),
    )


class Callbacks(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("context", c_void_p),
        ("pid", c_int),
        ("read", ReadCallback),
        ("mappings", MappingsCallback),
        ("thread", ThreadCallback),
    )


class OsThread(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("tid", c_int),
        ("name", c_char_p),
        ("thread_pointer", c_uint64),
        ("register_count", c_size_t),
        ("registers", POINTER(c_uint64)),
        ("signal", c_int),
        ("signal_code", c_int),
        ("signal_address", c_uint64),
    )


class MappedLine(ctypes.Structure):
    _fields_ = (
        ("text", c_char_p),
        ("stratum", c_char_p),
        ("file", c_char_p),
        ("source_name", c_char_p),
        ("line", c_int),
        ("call_file", c_char_p),
        ("call_line", c_int),
    )


class Compilation(ctypes.Structure):
    _fields_ = (
        ("thread_name", c_char_p),
        ("tid", c_int),
        ("class_name", c_char_p),
        ("method", c_char_p),
        ("descriptor", c_char_p),
        ("title", c_char_p),
        ("tier", c_char_p),
        ("osr_bci", c_int),
        ("file", c_char_p),
        ("line", c_int),
        ("level", c_int),
        ("id", c_int64),
        ("mapped", POINTER(MappedLine)),
    )


class ThreadOptions(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("pattern", c_char_p),
        ("unmounted", c_bool),
        ("batch_frames", c_size_t),
    )


class ThreadDetails(ctypes.Structure):
    _fields_ = (
        ("wait", c_void_p),
        ("id", c_int64),
        ("priority", c_int),
        ("has_daemon", c_bool),
        ("daemon", c_bool),
    )


class Function(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("file", c_char_p),
        ("line", c_int),
        ("locals", c_void_p),
    )


class Functions(ctypes.Structure):
    _fields_ = (
        ("count", c_size_t),
        ("items", POINTER(c_void_p)),
        ("no_locals_because", c_char_p),
    )


class PrintOptions(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("frame", c_void_p),
        ("depth", c_uint),
        ("first_element", c_uint32),
        ("max_elements", c_uint32),
        ("max_characters", c_uint32),
        ("view", c_int),
    )


class TraceLine(ctypes.Structure):
    _fields_ = (
        ("class_name", c_char_p),
        ("method", c_char_p),
        ("file", c_char_p),
        ("line", c_int),
    )


class Contents(ctypes.Structure):
    _fields_ = (
        ("count", c_size_t),
        ("keys", POINTER(c_void_p)),
        ("values", POINTER(c_void_p)),
        ("size", c_int64),
        ("truncated", c_bool),
        ("changing", c_bool),
        ("trace_count", c_size_t),
        ("trace", POINTER(POINTER(TraceLine))),
    )


class Texts(ctypes.Structure):
    _fields_ = (
        ("count", c_size_t),
        ("items", POINTER(c_char_p)),
    )


class Finding(ctypes.Structure):
    _fields_ = (
        ("id", c_char_p),
        ("problem", c_bool),
        ("certain", c_bool),
        ("summary", c_char_p),
        ("threads", POINTER(Texts)),
        ("evidence", POINTER(Texts)),
        ("next", POINTER(Texts)),
    )


class Area(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("unchecked_because", c_char_p),
    )


class Findings(ctypes.Structure):
    _fields_ = (
        ("count", c_size_t),
        ("items", POINTER(POINTER(Finding))),
        ("area_count", c_size_t),
        ("areas", POINTER(POINTER(Area))),
    )


class FindingOptions(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("area", c_char_p),
        ("program", c_char_p),
        ("target", c_char_p),
    )


class ObjectOptions(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("progress", c_void_p),
        ("progress_context", c_void_p),
        ("limit", c_uint32),
        ("depth", c_uint32),
        ("reachable_only", c_bool),
        ("view", c_int),
    )


class Values(ctypes.Structure):
    """Other reports begin in the same way."""

    _fields_ = (("count", c_size_t), ("items", POINTER(c_void_p)))


# The result and the parameters of each function that cannot fail.
ACCESSORS: dict[str, tuple[Any, ...]] = {
    "escape": (c_void_p, c_char_p, c_int),
    "ran_out_of_memory": (c_bool, c_void_p),
    "is_vm_library": (c_bool, c_char_p),
    "routine_signals": (POINTER(c_int),),
    "untested_warning": (c_char_p, c_void_p),
    "register_name": (c_char_p, c_void_p, c_size_t),
    "register_for": (c_char_p, c_void_p, c_int),
    "thread_tid": (c_int, c_void_p),
    "thread_object": (c_uint64, c_void_p),
    "thread_carrier": (c_int, c_void_p),
    "thread_frame_count": (c_size_t, c_void_p),
    "thread_frame": (c_void_p, c_void_p, c_size_t),
    "thread_stopped_because": (c_char_p, c_void_p),
    "frame_kind": (c_int, c_void_p),
    "frame_kind_name": (c_char_p, c_int),
    "frame_flags": (c_uint, c_void_p),
    "frame_pc": (c_uint64, c_void_p),
    "frame_sp": (c_uint64, c_void_p),
    "frame_end": (c_uint64, c_void_p),
    "frame_registers": (c_uint64, c_void_p, POINTER(c_uint64), c_size_t),
    "frame_function": (c_char_p, c_void_p),
    "frame_class": (c_char_p, c_void_p),
    "frame_method": (c_char_p, c_void_p),
    "frame_tier": (c_char_p, c_void_p),
    "frame_file": (c_char_p, c_void_p),
    "frame_source_name": (c_char_p, c_void_p),
    "frame_line": (c_int, c_void_p),
    "frame_mapped_line": (POINTER(MappedLine), c_void_p),
    "explanation_text": (c_char_p, c_void_p),
    "value_name": (c_char_p, c_void_p),
    "value_flags": (c_uint, c_void_p),
    "vm_kind": (c_char_p, c_void_p),
    "vm_version": (c_char_p, c_void_p),
    "thread_name": (c_char_p, c_void_p),
    "thread_state": (c_char_p, c_void_p),
    "frame_title": (c_char_p, c_void_p),
    "frame_module": (c_char_p, c_void_p),
    "frame_descriptor": (c_char_p, c_void_p),
    "frame_source_path": (c_char_p, c_void_p),
    "wait_kind": (c_char_p, c_void_p),
    "wait_description": (c_char_p, c_void_p),
    "wait_holder": (c_char_p, c_void_p),
    "value_type": (c_char_p, c_void_p),
    "value_class": (c_char_p, c_void_p),
    "value_text": (c_char_p, c_void_p),
    "value_detail": (c_char_p, c_void_p),
    "value_summary": (c_char_p, c_void_p),
    "thread_is_java": (c_bool, c_void_p),
    "thread_is_virtual": (c_bool, c_void_p),
    "frame_bci": (c_int, c_void_p),
    "value_status": (c_int, c_void_p),
    "value_object": (c_uint64, c_void_p),
    "wait_object": (c_uint64, c_void_p),
    "value_length": (c_int64, c_void_p),
    "value_member_count": (c_size_t, c_void_p),
    "warning_count": (c_size_t, c_void_p),
    "frame_functions": (c_void_p, c_void_p),
    "value_contents": (c_void_p, c_void_p),
    "close": (None, c_void_p),
    "resume": (None, c_void_p),
    "value_member": (c_void_p, c_void_p, c_size_t),
    "value_status_name": (c_char_p, c_int),
    "warning": (c_char_p, c_void_p, c_size_t),
}

# The same for those that take a jvmscope_error after these parameters.
FALLIBLE: dict[str, tuple[Any, ...]] = {
    "open_core": (c_void_p, c_char_p, POINTER(OpenOptions)),
    "open_process": (c_void_p, c_int, POINTER(OpenOptions)),
    "pause": (c_bool, c_void_p),
    "snapshot": (c_bool, c_void_p, c_uint64),
    "check_files": (c_bool, c_void_p),
    "read_threads": (c_void_p, c_void_p, POINTER(ThreadOptions)),
    "read_thread_details": (POINTER(ThreadDetails), c_void_p),
    "read_locals": (c_void_p, c_void_p),
    "read_native_frame": (c_bool, c_void_p),
    "read_expression": (c_void_p, c_void_p, c_char_p, POINTER(PrintOptions)),
    "read_members": (c_void_p, c_void_p, POINTER(PrintOptions)),
    "read_objects": (c_void_p, c_void_p, c_char_p, POINTER(ObjectOptions)),
    "read_findings": (POINTER(Findings), c_void_p, POINTER(FindingOptions)),
}


def declare(dll: ctypes.CDLL, table: dict[str, tuple[Any, ...]], *last: Any) -> dict[str, Any]:
    functions = {}
    for name, (result, *parameters) in table.items():
        functions[name] = function = dll[f"jvmscope_{name}"]
        function.restype, function.argtypes = result, [*parameters, *last]
    return functions


def items(report: int) -> list[int]:
    """The handles in a report that begins with a count and an array."""
    header = Values.from_address(report)
    return list(header.items[: header.count])
