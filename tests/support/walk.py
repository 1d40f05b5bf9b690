"""The lines of Walk.java and walk.c, and a tour of them that every front end has to make."""

import re
from collections.abc import Sequence

from support import jdks, programs
from support.jvm import java_command
from support.params import jdk_param
from support.paths import PROGRAMS

JVMS = [jdk_param(jdk, full=jdk is not jdks.DEBIAN) for jdk in jdks.ALL if not jdk.machine]
MARKS = {
    match[1]: (file, number)
    for file in ("Walk.java", "walk.c")
    for number, line in enumerate((PROGRAMS / file).read_text().splitlines(), 1)
    if (match := re.search(r"\S +/[/*] ([a-z ]+?)(?: \*/)?$", line))
}
RESULT, SUM = "result -12321 -1 {}", "sum 855000 null"

# From a breakpoint at "walk": each command, and the line that it stops at.
TOUR = [
    *(("step", "cross"), ("next", "descend"), ("step", "c"), ("step", "c increments")),
    *(("step", "increment"), ("finish", "c increments"), ("next", "c calls")),
    *(("step", "callback"), ("next", "unlucky"), ("step", "callback returns")),
    *(("next", "c calls"), ("next", "c returns"), ("next", "c ends"), ("next", "descend")),
    *(("next", "call square"), ("step", "square"), ("finish", "call square")),
    *(("next", "call registered"), ("step", "negate"), ("finish", "call registered")),
    *(("finish", "walk"), ("next", "call recover"), ("step", "risk"), ("step", "c")),
    *(("next", "c increments"), ("next", "c calls"), ("step", "callback"), ("next", "unlucky")),
    *(("next", "throw"), ("next", "c calls"), ("finish", "catch"), ("next", "recovered")),
    *(("step", "call recover"), ("next", "each"), ("step", "lambda"), ("next", "lambda returns")),
    *(("next", "lambda"), ("finish", "new"), ("next", "relabel"), ("next", "call late")),
    *(("step", "late"), ("step", "call late"), ("next", "print")),
]


def walk_command(
    jdk: jdks.Jdk, *arguments: object, mode: str | None = None, flags: Sequence[str] = ()
) -> list[str]:
    library = programs.jni_library("walk", ("-O0", "-g"))
    flags = [f"-Djava.library.path={library.parent}", *flags]
    return [*java_command(jdk, "Walk", mode, flags=flags), *map(str, arguments or [1])]
