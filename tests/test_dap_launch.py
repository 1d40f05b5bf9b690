"""`jvmscope dap` with a JVM that it launches under gdb."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support.dap import Client, line_of, values
from support.editor import run_node
from support.gdb import SETTINGS
from support.jdks import DEBIAN
from support.jvm import java_command, wait_for
from support.paths import PROGRAMS
from support.product import WHOLE
from support.walk import JVMS, MARKS, RESULT, SUM, TOUR, walk_command


class Run(Client):
    """`thread` is the one that stopped last, and `top` its first frame."""

    def launch(self, command, breakpoints=(), **arguments):
        self.ask("initialize", adapterID="jvmscope")
        # An editor may send them before the launch.
        for file, lines in dict(breakpoints).items():
            self.break_at(file, *lines)
        arguments = {"sourcePaths": [str(PROGRAMS)], "gdbCommands": SETTINGS, **arguments}
        self.ask("launch", program=command[0], args=command[1:], **arguments)
        self.ask("configurationDone")
        self.pid = self.event("process")["systemProcessId"]

    def break_at(self, file, *marks, **more):
        asked = [{"line": line_of(file, mark), **more} for mark in marks]
        return self.ask("setBreakpoints", source={"path": str(PROGRAMS / file)}, breakpoints=asked)

    def stop(self, reason):
        stopped = self.event("stopped", "exited")
        assert "reason" in stopped, self.output("console")
        self.thread = stopped["threadId"]
        self.top = self.ask("stackTrace", threadId=self.thread, levels=1)["stackFrames"][0]
        assert stopped["reason"] == reason, (stopped, self.top, self.output("console"))
        return stopped

    def assert_at(self, file, mark):
        place = self.top.get("source", {}).get("path"), self.top["line"]
        assert place == (str(PROGRAMS / file), line_of(file, mark)), self.top

    def go(self, request, reason, file, mark):
        self.ask(request, threadId=self.thread)
        self.stop(reason)
        self.assert_at(file, mark)

    def watch(self, expression):
        return self.ask("evaluate", expression=expression, frameId=self.top["id"])["result"]

    def output(self, category):
        bodies = (event["body"] for event in self.events if event["event"] == "output")
        return "".join(body["output"] for body in bodies if body["category"] == category)

    def exit_code(self):
        code = self.event("exited")["exitCode"]
        self.event("terminated")
        return code


@pytest.fixture
def run(jvmscope, gdb):
    client = Run(jvmscope, env=gdb.env)
    yield client
    assert client.close() == WHOLE


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] == "Z"
    except OSError:
        return True


@pytest.mark.parametrize("jdk", JVMS)
def test_walk_from_java_to_c_and_back(run, jdk):
    run.launch(walk_command(jdk, "1"), {"Walk.java": ["// descend"]})
    assert run.stop("breakpoint")["hitBreakpointIds"] == [1]
    run.assert_at("Walk.java", "// descend")
    changes = [it["body"]["breakpoint"] for it in run.events if it["event"] == "breakpoint"]
    assert (changes[0]["verified"], changes[-1]["verified"]) == (False, True)
    assert (values(run.scope(run.top, "Locals"))["a"], run.watch("Walk.total")) == ("4", "0")
    run.go("stepIn", "step", "walk.c", "/* c */")
    run.go("next", "step", "walk.c", "/* c increments */")
    run.go("next", "step", "walk.c", "/* c calls */")
    assert values(run.scope(run.top, "Locals"))["deeper"] == "5"
    assert run.watch("deeper * depth + 1") == "21"
    assert "may-call" in run.refusal("evaluate", expression="increment(1)", frameId=run.top["id"])
    run.go("stepIn", "step", "Walk.java", "// callback")
    names = [frame["name"] for frame in run.frames("main")]
    assert names.index("Java_Walk_descend") < names.index("Walk.descend(int)")
    assert run.watch("depth") == "5"
    run.ask("stepOut", threadId=run.thread)
    run.stop("step")
    assert run.top["name"] == "Java_Walk_descend"
    run.ask("stepOut", threadId=run.thread)
    run.stop("step")
    run.assert_at("Walk.java", "// descend")
    run.go("next", "step", "Walk.java", "// call square")
    assert run.watch("b") == "111"
    run.ask("continue", threadId=run.thread)
    assert run.exit_code() == 0
    assert "result -12321 -1 22\n" in run.output("stdout")
    assert "not stopped" in run.refusal("next", threadId=run.thread)


@pytest.mark.parametrize("jdk", JVMS)
def test_tour_through_the_public_client_library(jvmscope, gdb, jdk):
    program, *args = walk_command(jdk)
    places = {mark: {"path": PROGRAMS / file, "line": line} for mark, (file, line) in MARKS.items()}
    launch = {"program": program, "args": args, "gdb": gdb.program, "gdbCommands": SETTINGS}
    run_node(
        "client.js",
        env=gdb.env,
        jvmscope=jvmscope.path,
        launch={**launch, "sourcePaths": [PROGRAMS]},
        start=places["walk"],
        tour=[(command, places[mark]) for command, mark in TOUR],
        output=f"{RESULT.format(22)}\n{SUM}\n",
    )


def test_project_whose_path_has_a_space_and_a_quote(run, tmp_path):
    project = tmp_path / "Zoe's walk"
    project.mkdir()
    java, c = (Path(shutil.copy(PROGRAMS / file, project)) for file in ("Walk.java", "walk.c"))
    headers = [f"-I{DEBIAN.home}/include", f"-I{DEBIAN.home}/include/linux"]
    compile_c = ["cc", "-g", "-shared", "-fPIC", *headers, c, "-o", project / "libwalk.so"]
    subprocess.run(compile_c, check=True)
    command = java_command(DEBIAN, "Walk", flags=[f"-Djava.library.path={project}"])
    marks = {java: ["// descend"], c: ["/* negate */"]}
    run.launch([*command, "1"], marks, sourcePaths=[str(project)])
    run.stop("breakpoint")
    run.assert_at(java, "// descend")
    run.go("stepIn", "step", c, "/* c */")
    run.go("continue", "breakpoint", c, "/* negate */")


def test_exception_breakpoints(run):
    chosen = [{"filterId": "thrown", "condition": "IllegalStateException"}]
    run.ask("setExceptionBreakpoints", filters=[], filterOptions=chosen)
    run.launch(walk_command(DEBIAN, "3"))
    assert "thirteen" in run.stop("exception")["text"]
    run.assert_at("Walk.java", "// throw")
    details = run.ask("exceptionInfo", threadId=run.thread)
    assert details["exceptionId"] == "java.lang.IllegalStateException"
    (answer,) = run.ask("setExceptionBreakpoints", filters=["thrown"])["breakpoints"]
    assert answer["verified"]
    run.go("continue", "exception", "Walk.java", "// throw")
    run.ask("setExceptionBreakpoints", filters=[])
    run.go("next", "step", "walk.c", "/* c calls */")
    assert "no part" in run.refusal("exceptionInfo", threadId=run.thread)
    run.ask("continue", threadId=run.thread)
    assert run.exit_code() == 0


def test_breakpoints_that_cannot_work_say_so(run):
    run.launch(java_command(DEBIAN, "Choices"), {"Choices.java": ["// take"]})
    run.stop("breakpoint")
    (late,) = run.ask("setExceptionBreakpoints", filters=["thrown"])["breakpoints"]
    assert not late["verified"] and "Restart" in late["message"]
    (nowhere,) = run.break_at("Choices.java", "// between")["breakpoints"]
    assert not nowhere["verified"]
    run.break_at("Choices.java", "// take", condition="calls > 1 && boxed == 5")
    run.go("continue", "breakpoint", "Choices.java", "// take")
    assert run.watch("turn") == "2" and "boxed is null" in run.output("console")


def test_wrong_condition_in_a_library_to_come_stops(run):
    run.break_at("walk.c", "/* negate */", condition="number == 12321")
    wrong = {"name": "Java_Walk_descend", "condition": "absent"}
    run.ask("setFunctionBreakpoints", breakpoints=[wrong])
    run.launch(walk_command(DEBIAN))
    run.stop("breakpoint")
    assert run.top["name"] == wrong["name"] and '"absent"' in run.output("console")
    run.go("continue", "breakpoint", "walk.c", "/* negate */")


def test_commands_of_gdb_in_the_console(run):
    def execute(command):
        run.ask("evaluate", expression=f"-exec {command}", context="repl")

    run.launch(walk_command(DEBIAN, "2000000000"), {"walk.c": ["/* negate */"]})
    run.stop("breakpoint")
    assert run.watch("number") == "12321"
    execute("python")
    execute("set variable number = 5")
    run.event("invalidated")
    run.top = run.frames("main")[0]
    assert run.watch("number") == "5" and "one line" in run.output("console")
    run.break_at("walk.c")
    execute("continue")
    run.event("continued")
    run.ask("pause", threadId=run.thread)
    run.stop("pause")


def test_conditions_functions_and_removal(run):
    run.launch(walk_command(DEBIAN, "2"), {"walk.c": ["/* negate */"]})
    run.stop("breakpoint")
    assert run.watch("number") == "12321"
    run.break_at("walk.c")
    run.break_at("Walk.java", "// unlucky", condition="depth == 5")
    run.ask("setFunctionBreakpoints", breakpoints=[{"name": "Walk.recover"}])
    run.go("continue", "breakpoint", "Walk.java", "// risk")
    run.ask("setFunctionBreakpoints", breakpoints=[])
    run.go("continue", "breakpoint", "Walk.java", "// unlucky")
    assert run.watch("doubled") == "10"
    run.ask("evaluate", expression="-exec print 6 * 7", context="repl")
    run.break_at("Walk.java")
    run.ask("continue", threadId=run.thread)
    assert run.exit_code() == 0
    assert "= 42\n" in run.output("console")


@pytest.mark.full
@pytest.mark.jdks(since=21)
def test_steps_on_a_virtual_thread(run, jdk):
    run.launch(walk_command(jdk, "1", "virtual"), {"Walk.java": ["// nap"]})
    run.stop("breakpoint")
    run.go("next", "step", "Walk.java", "// awake")


def test_pause_and_breakpoints_while_it_runs(run):
    run.launch(walk_command(DEBIAN, "2000000000"))
    while "result" not in run.event("output")["output"]:
        continue
    assert "not stopped" in run.refusal("stackTrace", threadId=run.pid)
    (only,) = run.ask("threads")["threads"]
    run.ask("pause", threadId=only["id"])
    run.stop("pause")
    assert run.frame("main", "Walk.main(")
    run.ask("continue", threadId=run.thread)
    run.break_at("Walk.java", "// relabel")
    run.stop("breakpoint")
    assert run.watch("walk.label") == '"first"'
    run.ask("disconnect")
    wait_for(lambda: has_ended(run.pid), "the JVM to end")


def test_crash(run):
    command = java_command(DEBIAN, "Crashing", jni=["crasher"])
    run.launch(command)
    assert run.stop("exception")["description"] == "SIGSEGV"
    run.assert_at("crasher.c", "the faulting line")
    assert "0x1234" in run.ask("exceptionInfo", threadId=run.thread)["description"]
    # The JVM's own C frames have a page that says why they have no source.
    frames = run.ask("stackTrace", threadId=run.thread)["stackFrames"]
    page = next(it["source"] for it in frames if it["name"].startswith("JavaCalls::call_helper"))
    assert page["name"] in run.ask("source", source=page)["content"]
    assert page["origin"] == "no source" and "presentationHint" not in page


def test_arguments_environment_and_exit_code(run, tmp_path):
    words = ["two words", "$HOME;*", "'\"", "", "Zoë"]
    script = 'printf "[%s]" "$@" "$CHOSEN" "$(pwd)"; exit 9'
    run.launch(["/bin/sh", "-c", script, "sh", *words], cwd=str(tmp_path), env={"CHOSEN": "a b"})
    assert run.exit_code() == 9
    assert run.output("stdout") == "".join(f"[{it}]" for it in [*words, "a b", tmp_path])


def test_stop_before_the_jvm_exists(run):
    run.ask("setFunctionBreakpoints", breakpoints=[{"name": "JLI_Launch"}])
    run.launch(walk_command(DEBIAN, "1"))
    run.stop("breakpoint")
    assert run.top["name"] == "JLI_Launch"
    assert run.ask("scopes", frameId=run.top["id"]) == {"scopes": []}
    assert "-exec" in run.refusal("evaluate", expression="argc")
    run.ask("setFunctionBreakpoints", breakpoints=[])
    run.break_at("Walk.java", "// relabel")
    run.ask("continue", threadId=run.thread)
    run.stop("breakpoint")
    assert run.watch("crossed") == "-12321"


def test_jvm_ends_with_its_gdb(run):
    run.launch(walk_command(DEBIAN, "1"), {"Walk.java": ["// descend"]})
    run.stop("breakpoint")
    (child,) = Path(f"/proc/{run.process.pid}/task/{run.process.pid}/children").read_text().split()
    os.kill(int(child), signal.SIGKILL)
    assert run.exit_code() != 0
    wait_for(lambda: has_ended(run.pid), "the JVM to end")


def test_launches_that_are_refused(run):
    java = str(DEBIAN.tool("java"))
    assert "install gdb" in run.refusal("launch", program=java, gdb="/no/such/gdb")
    assert "gdb has ended" in run.refusal("launch", program=java, gdb="/bin/true")
    assert "/no/such/java" in run.refusal("launch", program="/no/such/java")
    assert "/no/such/place" in run.refusal("launch", program=java, cwd="/no/such/place")
    assert "list of strings" in run.refusal("launch", program=java, args=[1])
    assert "one line" in run.refusal("launch", program=java, env={"A": "b\nquit"})
    assert "nonsense" in run.refusal("launch", program=java, gdbCommands=["nonsense"])
