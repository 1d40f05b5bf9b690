"""Runs the jvmscope binary that $JVMSCOPE names, by default the release build."""

import json
import os
import re
import subprocess
from collections.abc import Container, Mapping, Sequence
from pathlib import Path
from typing import Any

from support import guest, schema
from support.paths import BUILD

Json = dict[str, Any]

WHOLE, NO_ANSWER, USAGE, PARTIAL = range(4)
_SANITIZER_EXIT = 97
_PARTIAL_REASON = re.compile(r'.{0,150}"(?:stopped_because|unreadable)".{0,200}')


def without_c_values(record: Json) -> Json:
    if record.get("kind") == "native":
        for function in (record, *record.get("inlined", ())):
            function.pop("locals", None)
            function.pop("no_locals_because", None)
    return record


class Product:
    follows_schema = True

    def __init__(self) -> None:
        self.path = Path(os.environ.get("JVMSCOPE") or BUILD / "release/bin/jvmscope").resolve()
        self.env = {
            "PATH": "/nonexistent",
            "LC_ALL": "C.UTF-8",
            "ASAN_OPTIONS": f"exitcode={_SANITIZER_EXIT}",
            "UBSAN_OPTIONS": f"exitcode={_SANITIZER_EXIT}:print_stacktrace=1",
        }

    @property
    def library(self) -> Path:
        return self.path.parents[1] / "lib" / "libjvmscope.so"

    def command(self, *arguments: object) -> list[str]:
        return [str(self.path), *map(str, arguments)]

    def with_limits(self, **limits: int) -> dict[str, str]:
        """An `env` that lowers those of src/base/limits.h."""
        library = self.path.parents[1] / "tools" / "low_limits"
        return {"LD_LIBRARY_PATH": str(library)} | {name: str(n) for name, n in limits.items()}

    def run(
        self,
        *arguments: object,
        expect: int | Container[int] = WHOLE,
        env: Mapping[str, str] | None = None,
        timeout: float = 60,
        under: Sequence[str] = (),
        **options: Any,
    ) -> subprocess.CompletedProcess[str]:
        """Fails on a hang, a sanitizer report, output that is not UTF-8, another exit code, or
        JSON that docs/schema.json does not describe.

        `env` adds to an environment with nothing on its PATH. `under` goes before the command.
        `options` go to subprocess.run. A guest's pid is read in that guest, by the arm64 build.
        """
        command = [*under, *self.command(*arguments)]
        if machine := guest.guest_of(arguments):
            command = [str(guest.PRODUCT), *map(str, arguments)]
            result = machine.run(command, guest.PRODUCT_ENV, timeout * guest.SLOWDOWN, **options)
        else:
            result = subprocess.run(
                command,
                capture_output=True,
                encoding="utf-8",
                env={**self.env, **(env or {})},
                timeout=timeout,
                check=False,
                **options,
            )
        code = result.returncode
        if code not in ((expect,) if isinstance(expect, int) else expect):
            cause = (
                "a sanitizer report" if code == _SANITIZER_EXIT else f"exit {code}, not {expect}"
            )
            reasons = "\n".join(_PARTIAL_REASON.findall(result.stdout)[:10])
            output = f"{reasons or result.stdout[-2000:]}\n{result.stderr[:8000]}"
            raise AssertionError(f"{' '.join(command)}: {cause}\n{output}")
        if self.follows_schema:
            schema.check_run(arguments, code, result.stdout)
        return result

    def json(
        self,
        command: str,
        *arguments: object,
        times: bool = False,
        native_values: bool = False,
        **options: Any,
    ) -> Json:
        """Unless asked, it leaves out clocks and C's variables, where two looks at a JVM differ."""
        text = self.run(command, "--json", *arguments, **options).stdout
        answer: Json = json.loads(text, object_hook=None if native_values else without_c_values)
        assert answer["schema"] == 1
        for part in (
            () if times else (answer, *(answer.get("threads", ()) if command == "stack" else ()))
        ):
            part.pop("cpu_seconds", None)
            part.pop("uptime_seconds", None)
        return answer

    def thread(self, target: object, name: str, *arguments: object, **options: Any) -> Json:
        """The stack of the one thread of that name, with its locals."""
        answer = self.json("stack", target, "--thread", name, "--locals", *arguments, **options)
        return thread_named(answer, name)


def _only(matches: list[Json], what: str, among: list[Any]) -> Json:
    assert len(matches) == 1, f"{len(matches)} matches for {what} among {among}"
    return matches[0]


def thread_named(stack: Json, name: str) -> Json:
    matches = [thread for thread in stack["threads"] if thread.get("name") == name]
    return _only(matches, name, [thread.get("name") for thread in stack["threads"]])


def frame_name(frame: Json) -> str:
    """`pkg.Class.method` for a Java frame, otherwise the function's name if it has one."""
    return f"{frame['class']}.{frame['method']}" if "method" in frame else frame.get("function", "")


def frame_named(thread: Json, name: str) -> Json:
    matches = [frame for frame in thread["frames"] if frame_name(frame) == name]
    return _only(matches, name, [frame_name(frame) for frame in thread["frames"]])


def java_frames(thread: Json) -> list[Json]:
    return [frame for frame in thread["frames"] if "method" in frame]


def locals_of(frame: Json) -> dict[str, Json]:
    return {local["name"]: local for local in frame["locals"]}


def checks_of(product: Product, *arguments: object, **options: Any) -> dict[str, Json]:
    """doctor's checks by id. Its exit code, and each remedy, must go with a failure."""
    result = product.run("doctor", "--json", *arguments, expect=(WHOLE, NO_ANSWER), **options)
    assert result.stdout, result.stderr
    checks = json.loads(result.stdout)["checks"]
    assert all(check["detail"] and check["ok"] != ("remedy" in check) for check in checks)
    assert (result.returncode == WHOLE) == all(check["ok"] for check in checks)
    assert len({check["id"] for check in checks}) == len(checks)
    return {check["id"]: check for check in checks}
