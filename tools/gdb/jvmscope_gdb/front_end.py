"""What gdb's user is looking at."""

import functools
import re
from pathlib import Path

import gdb


@functools.cache
def is_mi() -> bool:
    """Or any interpreter but the console. Only gdb's arguments tell."""
    arguments = re.split(rb"\0--?args\0", Path("/proc/self/cmdline").read_bytes())[0]
    return bool(re.search(rb"\0--?(i|ui|interp\w*)[=\0](mi\d?|dap)\0", arguments + b"\0"))


def output_of(command: str) -> str:
    """Under MI, gdb 18 gives some of it as MI's records."""

    def unquoted(record: re.Match[str]) -> str:
        return record[1].encode().decode("unicode_escape").encode("latin-1").decode()

    text = str(gdb.execute(command, to_string=True))
    return re.sub(r'~"(.*)"\n', unquoted, text) if is_mi() else text


def define_hooks(hooks: dict[str, str]) -> None:
    """A hook that the user has defined stays."""
    # Asking for each would fail, and a command that fails ends the wait for a `run`.
    defined = output_of("show user")
    for hook, command in hooks.items():
        if f'User command "{hook}"' not in defined:
            gdb.execute(f"define {hook}\n{command}\nend", to_string=True)
