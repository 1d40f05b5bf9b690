"""Java breakpoints, and steps across Java and C, at gdb's command line and through MI."""

import random
import re
import shutil

import pytest

from support import jdks, programs
from support.class_files import ClassFile
from support.dap import line_of
from support.gdb import Gdb, Mi, backtrace, target_arguments
from support.jdks import DEBIAN
from support.jvm import java_command
from support.params import jdk_param
from support.paths import PROGRAMS
from support.walk import JVMS, MARKS, RESULT, SUM, TOUR, walk_command

each_jvm = pytest.mark.parametrize("jdk", JVMS)
SOURCES = f"directory {PROGRAMS}"


def at(mark):
    return "{}:{}".format(*MARKS[mark])


def walk(jdk, *arguments, mode=None):
    return ["--args", *walk_command(jdk, *arguments, mode=mode)]


def stopped_at(text):
    """The mark on the source line that gdb has printed last."""
    lines = re.findall(r"^\d+\t.*/[/*] ([a-z ]+?)(?: \*/)?$", text, re.MULTILINE)
    return lines[-1] if lines else text


def place_of(stop):
    return stop["frame"]["file"].rpartition("/")[2], int(stop["frame"]["line"])


def resume(mi, command):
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
    start = "jvm catch RuntimeException", "disable 1", "break Walk.walk", "run", "enable 1"
    watches = "jvm watch Walk.total", "jvm watch Walk.label"
    commands = *start, *watches, "continue", "bt 1", "delete 1", "next"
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


@each_jvm
def test_steps_over_long_calls(gdb, jdk):
    script = [
        ("break Walk.patient", ""),
        ("run", "patient"),
        ("delete", ""),
        ("next", "recurse"),  # whose callees pass the same places
        ("next", "fail"),
        ("next", "caught"),
        ("next", "sort"),
        ("step", "compare"),  # through much of the JDK
        ("finish", "sorted"),
        ("tbreak " + at("deep"), ""),
        ("continue", "deep"),
        ("step", "toil"),
        ("finish", "caught again"),
    ]
    said = gdb.batch(walk(jdk, 0), SOURCES, *(command for command, _ in script), "jvm catch")
    for (command, mark), text in zip(script, said[1:], strict=False):
        assert not mark or stopped_at(text) == mark, command
    assert "at the next `run`" in said[-1]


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
        "void": "print $unset",
        "list": "list",
        "psf": "call psf()",
        "pp": "call pp(word)",
        "bare pp": "pp(word)",
        "jvm frame": "jvm frame",
        "groups": "jvm stack --group",
        "until": "until",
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
    assert said["void"].endswith(" = void\n")
    listed = [int(line.split("\t")[0]) for line in said["list"].splitlines()]
    assert listed == list(range(MARKS["descend"][1] - 5, MARKS["descend"][1] + 5))
    numbered = re.findall(r"^  #(\d+) .*? (Walk\.\w+|Java_\w+)", said["psf"], re.MULTILINE)
    assert len(numbered) == 6 and all(levels[name] == int(level) for level, name in numbered)
    assert re.search(rf"^  #{levels['Walk.cross']} .*Walk\.cross", said["jvm frame"], re.MULTILINE)
    notes = re.findall(r'thread "main", frame #(\d+) (Walk\.\w+)', said["jvm frame"])
    rows = re.findall(r"^  #(\d+) .*? (Walk\.\w+)", said["groups"], re.MULTILINE)
    assert notes and rows and all(levels[name] == int(level) for level, name in notes + rows)
    assert "use `tbreak`" in said["until"]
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


def test_threads_that_meet_at_a_breakpoint(gdb):
    """Each hit is reported once, though steps are under way when other threads arrive."""
    with Mi(gdb, *walk(DEBIAN, 4, "at", "once")) as mi:
        mi.command("-break-insert -f Walk.callBack")
        mi.command(f"-break-insert -f {at('print')}")
        stop, hits = resume(mi, "run"), []
        while stop["reason"] != "exited-normally":
            hits.append(stop.get("bkptno"))
            is_done = stop["frame"]["func"] in ("Walk.walk", "Walk.recover")
            stop = resume(mi, "continue" if is_done else "next")
        assert (hits.count("1"), hits.count("2")) == (8, 4)
        assert sum(line.startswith("result -12321 -1 ") for line in mi.lines) == 4


def test_the_users_own_options_stay(gdb):
    commands = "set environment JAVA_TOOL_OPTIONS -Dits=own", "break Walk.walk", "run", "continue"
    *_, run, end = gdb.batch(walk(DEBIAN), *commands)
    assert "Breakpoint 1, Walk.walk" in run and "sum 855000 -Dits=own\n" in end


def random_walk(gdb, jdk, seed, moves):
    """A move begins one round at most, so the program cannot end before the walk does."""
    chance, rounds = random.Random(seed), moves + 1
    marks = [mark for mark in MARKS if MARKS[mark] < MARKS["nap"] or MARKS[mark][0] == "walk.c"]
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


@each_jvm
def test_breakpoint_that_is_set_at_a_stop_in_c(gdb, jdk):
    """Its line is a moment away, and MI's `continue` runs no hook."""
    with Mi(gdb, *walk(jdk, 3)) as mi:
        mi.command(f"-break-insert -f {at('c calls')}")
        stop = resume(mi, "run")
        for mark in ("callback", "unlucky") * 3:
            assert place_of(stop) == MARKS["c calls"]
            mi.command(f"-break-insert -f -t {at(mark)}")
            assert place_of(resume(mi, "continue")) == MARKS[mark]
            stop = resume(mi, "continue")
        assert stop["reason"] == "exited-normally"
        assert RESULT.format(66) in mi.lines and SUM in mi.lines


TAKE = f"Choices.java:{line_of('Choices.java', '// take')}"
# Each condition, and the turns at which it holds.
CONDITIONS = {
    "boxed != null && boxed == 1000": [1],
    "null != boxed && boxed < 4": [0, 3],
    "boxed == null": [2],
    "any == boxed": [2, 3],
    'word == "one"': [1],
    'word.equals("") || "text".equals(any)': [0, 3],
    r'word == "a \"b\" == c"': [2],
    "word != null": [1, 2, 3],
    "other == this": [1],
    "other != Choices.SECOND": [1, 2],
    "calls + weight == 9": [2],
    "other != null && other.weight * turn == 21": [3],
    "turn + 1 == calls": [],
    "turn == 0": [0],  # a zero with no further use, which a JVM may also have put there itself
}


def choices(jdk, **options):
    return ["--args", *java_command(jdk, "Choices", **options)]


@each_jvm
def test_conditions_mean_what_they_do_in_java(gdb, jdk):
    commands = []
    for number, condition in enumerate(CONDITIONS, 1):
        report = f'silent\\nprintf \\"holds {number} %d\\\\n\\", turn'
        commands.append(f"break {TAKE} if {condition}")
        commands.append(f'python gdb.breakpoints()[-1].commands = "{report}"')
    said = "".join(gdb.batch(choices(jdk), *commands, "run", *["continue"] * 4))
    turns = {
        condition: list(map(int, re.findall(rf"^holds {number} (\d)", said, re.MULTILINE)))
        for number, condition in enumerate(CONDITIONS, 1)
    }
    assert turns == CONDITIONS and "Error in testing" not in said and "calls 4 1" in said


@pytest.mark.parametrize(
    ("condition", "debug", "turn", "complaint"),
    [
        ("boxed == 5", True, 2, "boxed is null, which is no number"),
        ("any == 5", True, 0, "any is a String, which is no number"),
        ("other.weight == 8", True, 2, "null"),
        ("optind == 77", True, 0, 'No variable or field "optind"'),  # which C has
        ("turn == 3", False, 0, "javac -g"),
        ("this.weight() == 1", True, 0, "Cannot call this.weight()"),
        ("turn ==", True, 0, "syntax error"),
    ],
)
def test_condition_that_cannot_be_evaluated_stops(gdb, condition, debug, turn, complaint):
    commands = f"break Choices.take if {condition}", "run", "print Choices.calls"
    _, run, calls = gdb.batch(choices(DEBIAN, debug=debug), *commands)
    assert complaint in run.partition("Error in testing")[2] and "Breakpoint 1, Choices" in run
    assert calls == f"$1 = {turn}\n"


def test_print_compares_as_java_does_and_calls_nothing(gdb):
    expressions = "boxed == null", 'any == "text"', "other != this", "weight()", "word + 1"
    *_, boxed, text, other, call, total, end = gdb.batch(
        choices(DEBIAN), f"tbreak {TAKE}", "run", *(f"print {it}" for it in expressions), "continue"
    )
    assert (boxed, text, other) == ("$1 = 0\n", "$2 = 1\n", "$3 = 1\n")
    assert "Cannot call weight()" in call and "word is null" in total and "exited normally" in end


def test_breakpoint_on_a_line_without_code_says_so(gdb):
    line = line_of("Choices.java", "// between")
    _, run = gdb.batch(choices(DEBIAN), f"break Choices.java:{line}", "run")
    assert f"no class that has been loaded has code at line {line}" in run
    assert "exited normally" in run


def test_source_file_of_a_class_is_no_command(gdb, tmp_path):
    """gdb evaluates a location that starts with a star."""
    classes = shutil.copytree(programs.classes("Choices"), tmp_path / "classes")
    edited = ClassFile(classes / "Choices.class")
    edited.set_source_file("Choices.java':1,*($evaluated=1),'x")
    edited.save()
    commands = "break 'Choices$Inner.one'", "run", "up", "list", "output $evaluated"
    *_, up, _, evaluated = gdb.batch(choices(DEBIAN, class_path=classes), *commands)
    assert "Choices.main" in up and evaluated == "void"


def test_what_cannot_work_in_java_says_so_and_spoils_nothing(gdb):
    script = [
        ("jvm watch Walk.absent", ""),
        (f"tbreak {at('descend')}", ""),
        ("run", 'Walk declares no field "absent"'),
        ("return", "would corrupt the JVM"),
        (f"jump {at('call square')}", "would corrupt the JVM"),
        ("watch a", "a Java local cannot be watched"),
        ("next", "// call square"),
        ("watch b", "a Java local cannot be watched"),
        ("continue", SUM),
    ]
    said = gdb.batch(walk(DEBIAN), SOURCES, *(command for command, _ in script))[1:]
    for (command, expected), text in zip(script, said, strict=True):
        assert expected in text and "jvmscope:" not in text, (command, text)
    assert RESULT.format(22) in said[-1]
