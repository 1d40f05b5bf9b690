"""Runs the product in a mount namespace of its own, where some directories are empty."""

import functools
import os
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from support.product import Product

# An ordinary user needs a user namespace to mount anything.
UNSHARE = [shutil.which("unshare") or "unshare", "--mount", *(["-r"] if os.geteuid() else [])]
_HIDE = 'while [ "$1" != -- ]; do /bin/mount -t tmpfs none "$1" || exit 99; shift; done; shift'


@functools.cache
def why_no_mounts() -> str | None:
    command = [*UNSHARE, "mount", "-t", "tmpfs", "none", "/tmp"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    return f"no mount namespace can be made: {result.stderr.strip()}" if result.returncode else None


class Hiding(Product):
    def __init__(self, directories: Iterable[Path]) -> None:
        super().__init__()
        self._hidden = [str(path.resolve()) for path in directories if path.exists()]

    def command(self, *arguments: object) -> list[str]:
        shell = ["/bin/sh", "-c", f'{_HIDE}; exec "$@"', "sh"]
        return [*UNSHARE, *shell, *self._hidden, "--", *super().command(*arguments)]
