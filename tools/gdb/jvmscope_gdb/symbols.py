"""The symbol files that the plug-in has had gdb load."""

import contextlib
import itertools
import tempfile
from functools import cached_property
from pathlib import Path

import gdb

from .classes import JavaClass, Method
from .cpu import current_cpu
from .symbol_file import symbol_file


class Symbols:
    def __init__(self) -> None:
        self.classes: list[JavaClass] = []
        self.methods: dict[int, Method] = {}  # by each of its stubs
        self._files: list[Path] = []
        self._numbers = itertools.count()

    @cached_property
    def _directory(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="jvmscope-")

    def load(self, described: JavaClass) -> None:
        """gdb then resolves all breakpoints again."""
        self.classes.append(described)
        self.methods |= {stub: method for method in described.methods for stub in method.stubs}
        path = Path(self._directory.name, f"{next(self._numbers)}.java-symbols")
        path.write_bytes(symbol_file(described, current_cpu()))
        self._files.append(path)
        gdb.execute(f'add-symbol-file -readnow "{path}"', to_string=True)

    def owns(self, objfile: gdb.Objfile | None) -> bool:
        return bool(objfile and (objfile.filename or "").endswith(".java-symbols"))

    def unload(self) -> None:
        """For when the process is gone, since gdb takes this for the end of all its symbols."""
        files, self._files = self._files, []
        self.classes, self.methods = [], {}
        for path in files:
            with contextlib.suppress(gdb.error):  # `file` has dropped it already
                gdb.execute(f'remove-symbol-file "{path}"', to_string=True)
            path.unlink(missing_ok=True)
