"""`jvmscope dap` with a JVM that it launches under gdb."""

import os
import signal
from pathlib import Path

import pytest

from support import jdks, programs
from support.dap import Client, line_of, values
from support.gdb import SETTINGS
from support.jdks import DEBIAN
from support.jvm import java_command, wait_for
from support.params import jdk_param
from support.paths import PROGRAMS
from support.product import WHOLE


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


def walk(jdk, *arguments):
    library = programs.jni_library("walk", ("-O0", "-g"))
    return [*java_command(jdk, "Walk", flags=[f"-Djava.library.path={library.parent}"]), *arguments]


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] == "Z"
    except OSError:
        return True


@pytest.mark.parametrize(
    "jdk", [jdk_param(jdk, full=jdk is not DEBIAN) for jdk in jdks.ALL if not jdk.machine]
)
def test_walk_from_java_to_c_and_back(run, jdk):
    run.launch(walk(jdk, "1"), {"Walk.java": ["// descend"]})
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


def test_conditions_functions_and_removal(run):
    run.launch(walk(DEBIAN, "2"), {"walk.c": ["/* negate */"]})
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
    run.launch(walk(jdk, "1", "virtual"), {"Walk.java": ["// nap"]})
    run.stop("breakpoint")
    run.go("next", "step", "Walk.java", "// awake")


def test_pause_and_breakpoints_while_it_runs(run):
    run.launch(walk(DEBIAN, "2000000000"))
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


def test_arguments_environment_and_exit_code(run, tmp_path):
    words = ["two words", "$HOME;*", "'\"", "", "Zoë"]
    script = 'printf "[%s]" "$@" "$CHOSEN" "$(pwd)"; exit 9'
    run.launch(["/bin/sh", "-c", script, "sh", *words], cwd=str(tmp_path), env={"CHOSEN": "a b"})
    assert run.exit_code() == 9
    assert run.output("stdout") == "".join(f"[{it}]" for it in [*words, "a b", tmp_path])


def test_stop_before_the_jvm_exists(run):
    run.ask("setFunctionBreakpoints", breakpoints=[{"name": "JLI_Launch"}])
    run.launch(walk(DEBIAN, "1"))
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
    run.launch(walk(DEBIAN, "1"), {"Walk.java": ["// descend"]})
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
