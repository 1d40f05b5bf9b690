"""The commands in the README and the guide print what their transcripts show.

A transcript is a `console` block, and its heading chooses the incident that is staged for it.
"""

import re
import shlex

import pytest

from support import programs
from support.gdb import Gdb
from support.jdks import DEBIAN
from support.jvm import java_command
from support.paths import PROGRAMS, ROOT
from support.sanitizers import GCC_UBSAN

PID = "4711"
GDB_PROMPT = "(gdb) "
# What differs from run to run: fingerprints, addresses and numbers, but for a variable's value.
VARYING = r"\b[0-9a-f]{16}\b|0x[0-9a-f]+|(?<!= )(?<!=)(?<![\d.])\d[\d.]*"


def transcripts():
    """For each heading, its commands with the lines that follow each."""
    found = {}
    for page in "README.md", "docs/guide.md":
        parts = re.split(r"^#+ (.*)\n", (ROOT / page).read_text(), flags=re.MULTILINE)
        for heading, text in zip(parts[1::2], parts[2::2], strict=True):
            for block in re.findall(r"```console\n(.*?)```", text, re.DOTALL):
                for step in re.split(r"^(?=\$ |\(gdb\) )", block, flags=re.MULTILINE)[1:]:
                    command, *shown = step.splitlines()
                    found.setdefault(heading, []).append((command, shown))
    return found


def pattern_of(line):
    """`...` stands for any text, and the width of a column does not count."""
    pieces = re.split(rf"(\.\.\.|{VARYING})", " ".join(line.split()))
    pieces[0::2] = map(re.escape, pieces[0::2])
    pieces[1::2] = (".*" if it == "..." else r"[\da-fx.]+" for it in pieces[1::2])
    return "".join(pieces)


def lines_missing(shown, output):
    """The output must have them in order. Gives those from the first that it lacks."""
    printed = (" ".join(line.split()) for line in output.splitlines())
    wanted = [line for line in shown if line.strip() not in ("", "...")]
    for index, line in enumerate(wanted):
        if not any(re.fullmatch(pattern_of(line), it) for it in printed):
            return wanted[index:]
    return []


def live(program, *arguments, **options):
    def stage(launch, _directory):
        return {PID: [launch(DEBIAN, program, *arguments, **options).pid]}

    return stage


def dead(program, *arguments, **options):
    def stage(launch, directory):
        jvm = launch(DEBIAN, program, *arguments, **options)
        jvm.resume()
        (directory / "core").symlink_to(jvm.crash_core())
        (directory / f"hs_err_pid{PID}.log").symlink_to(jvm.directory / f"hs_err_pid{jvm.pid}.log")
        return {}

    return stage


def walk(_launch, _directory):
    library = programs.jni_library("walk", ("-O0", "-g"))
    *java, _ = java_command(DEBIAN, "Walk", flags=[f"-Djava.library.path={library.parent}"])
    return {"java": java}


def sanitized(_launch, _directory):
    *java, _ = GCC_UBSAN.java(DEBIAN)
    return {"java": java}


crash = dead("Crasher", "fault", jni=["crasher"])
# Each puts files where the commands run, or gives what to put for some of their words.
INCIDENTS = {
    "jvmscope": live("Stuck", "hook", jni=["stuck"]),
    "From a core": crash,
    "From the error log alone": crash,
    "A deadlock": live("Stuck", "classes", jni=["stuck"]),
    "An exhausted pool": live("Stuck", "exhausted", jni=["stuck"]),
    "Nothing is found": live("Stuck", "everyWait", jni=["stuck"]),
    "A busy thread": live("Spinning", "steady", jni=["stuck", "spinning"]),
    "A busy collector": live("Stuck", "explicitCollections", jni=["stuck"]),
    "After an OutOfMemoryError": dead(
        "Leaks", "cache", 0.7, flags=["-Xmx32m", "-XX:+CrashOnOutOfMemoryError"]
    ),
    "While it grows": live("Leaks", "shop"),
    "Memory that Java objects own": live("Hoard", "dropped", 2000, jni=["hoard"]),
    "Memory that native code lost": live("Hoard", "lost", 2000, jni=["hoard"]),
    "Stepping from Java into C": walk,
    "A sanitizer reports": sanitized,
}
NEED_A_CORE = ("From a core", "From the error log alone", "After an OutOfMemoryError")


def arguments_of(command, words):
    prompt, program, *arguments = shlex.split(command)
    assert (prompt, program) == ("$", "jvmscope")
    return [word for argument in arguments for word in words.get(argument, [argument])]


def outputs_of(jvmscope, commands, words, directory):
    if commands[-1].startswith(GDB_PROMPT):
        command, *arguments = arguments_of(commands[0], words)
        assert command == "gdb"
        typed = [it.removeprefix(GDB_PROMPT) for it in commands[1:]]
        return Gdb(jvmscope).batch(arguments, f"directory {PROGRAMS}", *typed, cwd=directory)
    results = (jvmscope.run(*arguments_of(it, words), cwd=directory) for it in commands)
    return [result.stdout + result.stderr for result in results]


def test_every_transcript_has_an_incident():
    assert sorted(transcripts()) == sorted(INCIDENTS)


def test_only_what_varies_may_differ():
    shown = ['"a" tid 17 at 0x1f, 2.5 MB', "  ...", "n = 12", "in ... (x=1)"]
    output = '"a" tid 9   at 0xabc, 10.0 MB\nmore\nn = 12\nin f (x=1)'
    assert lines_missing(shown, output) == []
    for old, new, lost in ('"a"', '"b"', 3), ("= 12", "= 13", 2), ("x=1", "x=2", 1):
        assert len(lines_missing(shown, output.replace(old, new))) == lost
    assert lines_missing(["b", "a"], "a\nb") == ["a"]


@pytest.mark.parametrize(
    "heading",
    [pytest.param(it, marks=[pytest.mark.kernel_core] * (it in NEED_A_CORE)) for it in INCIDENTS],
)
def test_transcript(jvmscope, launch, tmp_path, heading):
    steps = transcripts()[heading]
    commands = [command for command, _ in steps]
    outputs = outputs_of(jvmscope, commands, INCIDENTS[heading](launch, tmp_path), tmp_path)
    for (command, shown), output in zip(steps, outputs, strict=True):
        assert not lines_missing(shown, output), f"{command}\n{output}"
