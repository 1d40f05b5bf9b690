"""Reads a JVM from outside: a core dump, a capture or a live process. See docs/python.md."""

from ._findings import Diagnosis, Finding
from ._jvm import Jvm, open
from ._session import Error, NotFoundError, ReadWarning, StaleError, UnknownValueError
from ._threads import Frame, Thread, Wait
from ._values import (
    Array,
    Collection,
    CValue,
    Enum,
    Map,
    Object,
    TraceLine,
    Unknown,
    address_of,
    class_of,
    fields_of,
    trace_of,
)

__all__ = [
    "Array",
    "CValue",
    "Collection",
    "Diagnosis",
    "Enum",
    "Error",
    "Finding",
    "Frame",
    "Jvm",
    "Map",
    "NotFoundError",
    "Object",
    "ReadWarning",
    "StaleError",
    "Thread",
    "TraceLine",
    "Unknown",
    "UnknownValueError",
    "Wait",
    "address_of",
    "class_of",
    "fields_of",
    "open",
    "trace_of",
]
