"""Java breakpoints, and steps across Java and C, at gdb's command line and through MI."""

import random
import re

import pytest

from support import jdks, programs
from support.gdb import Gdb, Mi, backtrace, target_arguments
from support.jdks import DEBIAN
from support.jvm import java_command
from support.params import jdk_param
from support.paths import PROGRAMS

JVMS = [
    jdk_param(jdk, full=jdk.name not in ("17", "openj9")) for jdk in jdks.ALL if not jdk.machine
]
each_jvm = pytest.mark.parametrize("jdk", JVMS)
MARKS = {
    match[1]: (file, number)
    for file in ("Walk.java", "walk.c")
    for number, line in enumerate((PROGRAMS / file).read_text().splitlines(), 1)
    if (match := re.search(r"\S +/[/*] ([a-z ]+?)(?: \*/)?$", line))
}
SOURCES = f"directory {PROGRAMS}"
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


def at(mark):
    return "{}:{}".format(*MARKS[mark])


def walk(jdk, *arguments, mode=None, flags=()):
    library = programs.jni_library("walk", ("-O0", "-g"))
    flags = [f"-Djava.library.path={library.parent}", *flags]
    return ["--args", *java_command(jdk, "Walk", mode, flags=flags), *(arguments or [1])]


def stopped_at(text):
    """The mark on the source line that gdb has printed last."""
    lines = re.findall(r"^\d+\t.*/[/*] ([a-z ]+?)(?: \*/)?$", text, re.MULTILINE)
    return lines[-1] if lines else text


def place_of(stop):
    return stop["frame"]["file"].rpartition("/")[2], int(stop["frame"]["line"])


def resume(mi, command):
    if command == "continue":
        mi.console("jvm-before continue")
    mi.command(f"-exec-{command}")
    return mi.wait_for_stop()


def take_tour(gdb, target, *first):
    commands = [command for command, _ in TOUR]
    start = SOURCES, *first, f"tbreak {at('walk')}", "continue" if first else "run"
    *said, end = gdb.batch(target, *start, *commands, "continue")
    steps = said[len(start) :]
    assert list(zip(commands, map(stopped_at, steps), strict=True)) == TOUR
    assert not re.search(r"reakpoint -|\?\?|jvmscope:", "".join(steps))
    assert RESULT.format(22) in end and SUM in end and "exited normally" in end
    return said


@each_jvm
def test_tour_at_the_command_line(gdb, jdk):
    said = "".join(take_tour(gdb, walk(jdk, mode="optimized")))
    assert 'Walk.cross (start=1, word="abc") at Walk.java:' in said
    assert re.search(r"Value returned is \$\d+ = -12321\n", said)


@each_jvm
def test_tour_through_mi(gdb, jdk):
    with Mi(gdb, *walk(jdk)) as mi:
        mi.command("-enable-frame-filters")
        mi.command(f"-break-insert -f {PROGRAMS / at('walk')}")
        stop = resume(mi, "run")
        assert (stop["bkptno"], stop["frame"]["fullname"]) == ("1", str(PROGRAMS / "Walk.java"))
        for command, mark in TOUR:
            stop = resume(mi, f"{command} --thread {stop['thread-id']}")
            assert place_of(stop) == MARKS[mark], (command, mark, stop)
            assert int(stop.get("bkptno", -1)) < 0
            top = mi.command("-stack-list-frames 0 0")["stack"][0]
            assert (top["func"], top["line"]) == (stop["frame"]["func"], stop["frame"]["line"])
        assert resume(mi, "continue")["reason"] == "exited-normally"
        assert RESULT.format(22) in mi.lines and SUM in mi.lines


@pytest.mark.parametrize(
    "jdk", [jdk_param(jdks.BY_NAME[name], full=name != "25") for name in ("21", "25", "openj9")]
)
def test_tour_on_a_virtual_thread(gdb, jdk):
    said = take_tour(gdb, walk(jdk, 1, "virtual"), "break Walk.nap", "run", "next")
    assert list(map(stopped_at, said[2:4])) == ["nap", "awake"]


@pytest.mark.full
@each_jvm
def test_tour_with_the_jvms_debug_information(gdb, jdk):
    take_tour(gdb, ["-iex=set debug-file-directory /usr/lib/debug", *walk(jdk)])


@each_jvm
def test_kinds_of_breakpoint(gdb, jdk):
    script = [
        (f"break {at('late')}", "pending"),
        (f"tbreak {at('warm')}", "pending"),
        ("run", "Temporary breakpoint 2, Walk.main"),
        # It has been compiled by now, and inlined.
        ("break Walk.square if n == 111", f"line {MARKS['square'][1]}."),
        ("continue", "Breakpoint 4, Walk.square (n=111)"),
        ("delete 4", ""),
        (f"break {at('unlucky')}", "Breakpoint 5 at"),
        ("condition 5 doubled == 26", ""),
        ("continue", "Breakpoint 5, Walk.callBack (depth=13)"),
        ("info locals", "doubled = 26\n"),
        ("disable 5", ""),
        ("continue", "Breakpoint 1, Walk$Late.twice (n=11)"),
        ("ignore 1 1", ""),
        ("continue", "Breakpoint 1, Walk$Late.twice (n=33)"),
        ("delete 1", ""),
        ("tbreak Java_Walk_descend", "walk.c"),
        ("continue", "Java_Walk_descend ("),
        (f"tbreak {at('callback')}", "Temporary breakpoint 7 at"),
        ("continue", "Walk.callBack (depth=5)"),
        (f'tbreak {at("cross")} if word != null && $_streq($java("word"), "abc")', "Temporary"),
        ("continue", "Temporary breakpoint 8, Walk.cross"),
        ("print Walk.total", "= 44\n"),
        ("continue", "exited normally"),
        ("enable 5", ""),
        ("run", "Breakpoint 5, Walk.callBack (depth=13)"),
    ]
    said = gdb.batch(walk(jdk, 5, mode="optimized"), SOURCES, *(each for each, _ in script))[1:]
    for (command, expected), text in zip(script, said, strict=True):
        assert expected in text and "jvmscope:" not in text, (command, text)


@each_jvm
def test_stops_at_a_throw_and_at_a_write(gdb, jdk):
    requests = "jvm catch RuntimeException", "jvm watch Walk.total", "jvm watch Walk.label"
    commands = "break Walk.walk", "run", *requests, "continue", "bt 1", "delete 3", "next"
    *_, thrown, trace, _, after, first, second, label, relabel, end = gdb.batch(
        walk(jdk), SOURCES, *commands, *["continue"] * 5
    )
    assert re.search(r"Thrown: java.lang.IllegalStateException.*thirteen", thrown)
    assert stopped_at(thrown) == "throw" and stopped_at(after) == "c calls"
    assert backtrace(trace)[0].name == "Walk.callBack"
    assert "Old value = 0\nNew value = 5\n" in first and stopped_at(first) == "lambda"
    assert "Old value = 5\nNew value = 11\n" in second
    assert 'Old value = null\nNew value = "first"\n' in label
    assert 'Old value = "first"\nNew value = "second"\n' in relabel and SUM in end


def test_a_java_frame_feels_native(gdb):
    commands = {
        "start": f"break {at('callback')}",
        "run": "run",
        "bt": "bt",
        "up": "python gdb.execute('frame ' + str(next(i for i in range(99) if "
        "'Walk.cross' in gdb.execute(f'bt {i + 1}', to_string=True))))",
        "local": "print a",
        "sum": "print a * 10 + start",
        "hex": "p/x a + 12",
        "string": "print word",
        "register": "print $sp != 0",
        "unknown": "print absent",
        "list": "list",
        "psf": "call psf()",
        "pp": "call pp(word)",
        "bare pp": "pp(word)",
        "jvm frame": "jvm frame",
        "to c": "down 2",
        "finish": "up 2",
        "out": "finish",
    }
    said = dict(
        zip(commands, gdb.batch(walk(DEBIAN), SOURCES, *commands.values())[1:], strict=True)
    )
    levels = {frame.name: frame.level for frame in backtrace(said["bt"])}
    assert said["up"].startswith(f"#{levels['Walk.cross']:<2} Walk.cross (start=1")
    assert said["finish"] == said["up"] and "Java_Walk_descend" in said["to c"]
    values = [said[each].split(" = ")[1] for each in ("local", "sum", "hex", "string", "register")]
    assert values == ["4\n", "41\n", "0x10\n", '"abc"\n', "1\n"]
    assert "absent" in said["unknown"] and " = " not in said["unknown"]
    listed = [int(line.split("\t")[0]) for line in said["list"].splitlines()]
    assert listed == list(range(MARKS["descend"][1] - 5, MARKS["descend"][1] + 5))
    numbered = re.findall(r"^  #(\d+) .*? (Walk\.\w+|Java_\w+)", said["psf"], re.MULTILINE)
    assert len(numbered) == 6 and all(levels[name] == int(level) for level, name in numbered)
    assert re.search(rf"^  #{levels['Walk.cross']} .*Walk\.cross", said["jvm frame"], re.MULTILINE)
    assert said["pp"].startswith('"abc"') and said["bare pp"] == said["pp"]
    assert stopped_at(said["out"]) == "walk"


def test_without_the_agent_a_breakpoint_says_why(gdb, jvmscope, launch):
    jvm = launch(DEBIAN, "Sleeper", mode="interpreted")
    for source, reason in ("live", "start it with `run`"), ("core", "a core does not run"):
        commands = "break Sleeper.java:5", "break Sleeper.work", "jvm catch"
        assert all(reason in text for text in gdb.batch(target_arguments(jvm, source), *commands))
    without = Gdb(jvmscope, gdb.program, agent=False)
    refusal, run = without.batch(walk(DEBIAN), f"break {at('walk')}", "run")
    assert "set jvm-agent on" in refusal
    assert "exited normally" in run and "JAVA_TOOL_OPTIONS" not in run


def test_the_users_own_options_stay(gdb):
    commands = "set environment JAVA_TOOL_OPTIONS -Dits=own", "break Walk.walk", "run", "continue"
    *_, run, end = gdb.batch(walk(DEBIAN), *commands)
    assert "Breakpoint 1, Walk.walk" in run and "sum 855000 -Dits=own\n" in end


def random_walk(gdb, jdk, seed, moves):
    """Only a breakpoint in the last round lets the program end."""
    chance, rounds = random.Random(seed), 400
    marks = [mark for mark in MARKS if mark not in ("nap", "awake")]
    with Mi(gdb, *walk(jdk, rounds, mode=chance.choice(jdks.MODES))) as mi:
        mi.command(f"-break-insert -f {at('call walk')}")
        stop, numbers = resume(mi, "run"), []
        for _ in range(moves):
            move = chance.choice(["step"] * 5 + ["next"] * 3 + ["finish", "continue", "+", "-"])
            if move == "+":
                inserted = mi.command(f"-break-insert -f {at(chance.choice(marks))}")
                numbers.append(inserted["bkpt"]["number"])
            elif move == "-" and numbers:
                mi.command(f"-break-delete {numbers.pop(chance.randrange(len(numbers)))}")
            elif move != "-" and (move, stop["frame"]["func"]) != ("finish", "Walk.main"):
                stop = resume(mi, move)
                assert place_of(stop)[0] in ("Walk.java", "walk.c"), (move, stop)
        mi.command("-break-delete")
        assert resume(mi, "continue")["reason"] == "exited-normally"
        results = [line for line in mi.lines if line.startswith(("result", "sum"))]
        assert results == [*(RESULT.format(22 * each + 22) for each in range(rounds)), SUM]
        assert not [line for line in mi.lines if "jvmscope:" in line or "Python" in line]


def test_short_random_walk(gdb):
    random_walk(gdb, DEBIAN, 0, 100)


@pytest.mark.full
@each_jvm
@pytest.mark.parametrize("seed", [1, 2])
def test_random_walk(gdb, jdk, seed):
    random_walk(gdb, jdk, seed, 400)
