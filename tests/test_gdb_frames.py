"""Java frames in real gdb, at its command line and through MI, live and on a core."""

import re
import shutil
import subprocess
from types import SimpleNamespace

import pytest

from support import programs
from support.gdb import MULTIARCH_GDB, Gdb, Mi, backtrace, select_thread, target_arguments
from support.jdks import DEBIAN
from support.jvm import SOURCES, Launcher
from support.params import jdk_params
from support.paths import PROGRAMS
from support.product import NO_ANSWER, frame_name, frame_named, java_frames, locals_of, thread_named

JVMS = ("17", "25", "openj9")


def own_trace(frames):
    """The callers of Harness.pause in the test's program, as Harness.reportTraces has them."""
    names = [frame.name for frame in frames]
    callers = frames[names.index("Harness.pause") + 1 :]
    return [f"{frame.name}:{frame.line}" for frame in callers if is_own(frame.name)]


def is_own(name):
    return re.match(r"(Frames|Nested)\.", name)


def reported_trace(jvm, thread):
    return list(filter(is_own, jvm.facts[f"{thread}.trace"].splitlines()))


def select_frame(name):
    """A command that selects the innermost frame which `bt` shows under that name."""
    pattern = rf"#(\d+) .* {re.escape(name)} \("
    level = f"__import__('re').search(r'{pattern}', gdb.execute('bt', to_string=True))[1]"
    return f"python gdb.execute('frame ' + {level})"


def explore(gdb, jvm, source, stack):
    """One run of gdb answers all the tests of a target, since starting it is what takes time."""
    inlined, constants = thread_named(stack, "inlined"), thread_named(stack, "constants")
    cpu = jvm.jdk.cpu
    commands = {
        "directory": f"directory {PROGRAMS}",
        "all": "thread apply all bt",
        "thread": select_thread(inlined["tid"]),
        "bt": "bt",
        "frame": select_frame("Frames.middle"),
        "args": "info args",
        "up": "up",
        "down": "down 2",
        "registers": f"info registers {cpu.pc} {cpu.sp} {cpu.scratch[0]}",
        "code": "x/20i $pc-64",
        "findpc": "findpc $pc",
        "disnm": "disnm $pc",
        "psf": "psf",
        "pfl": "pfl",
        "jvm frame": "jvm frame",
        "selection": "frame",
        "other thread": select_thread(constants["tid"]),
        "other frame": select_frame("Frames.constants"),
        "locals": "info locals",
        "pp local": "pp text",
        "pp object": f"pp {stack['shape']}",
        "pp other": "pp $sp",
        "jvm print": "jvm print Frames.word",
        "jvm stack": "jvm stack --thread=dead --java-only",
        "jvm unknown": "jvm nonsense",
        "jvm gdb": "jvm gdb",
    }
    with Mi(gdb, *target_arguments(jvm, source)) as mi:
        if source == "live":
            mi.wait_for_stop()
        mi.command("-enable-frame-filters")
        mi.console(select_thread(constants["tid"]))
        names = [frame["func"] for frame in mi.command("-stack-list-frames")["stack"]]
        assert "Frames.constants" in names, "\n".join(mi.lines)
        level = names.index("Frames.constants")
        mi.command(f"-stack-select-frame {level}")
        variables = mi.command("-stack-list-variables --all-values")["variables"]
        mi.console(select_thread(inlined["tid"]))
        frames = mi.command("-stack-list-frames")["stack"]
        arguments = mi.command("-stack-list-arguments --simple-values")["stack-args"]
    outputs = gdb.batch(target_arguments(jvm, source), *commands.values())
    return SimpleNamespace(
        jvm=jvm,
        stack=stack,
        said=dict(zip(commands, outputs, strict=True)),
        mi=SimpleNamespace(frames=frames, arguments=arguments, variables=variables),
    )


@pytest.fixture(scope="module", params=jdk_params(*JVMS))
def sessions(request, gdb, jvmscope):
    with Launcher() as launch:
        jvm = launch(request.param, "Frames", mode="optimized")
        stack = jvmscope.json("stack", jvm.pid)
        stack["shape"] = jvmscope.json("print", jvm.pid, "Frames.shape")["value"].split("@")[1]
        if jvm.jdk.machine:
            return {"core": explore(Gdb(jvmscope, MULTIARCH_GDB), jvm, "core", stack)}
        return {source: explore(gdb, jvm, source, stack) for source in SOURCES}


@pytest.fixture
def seen(sessions, source):
    return sessions[source]


def test_backtrace_numbers_java_frames_between_native_ones(seen):
    frames = backtrace(seen.said["bt"])
    assert [frame.level for frame in frames] == list(range(len(frames)))
    assert own_trace(frames) == reported_trace(seen.jvm, "inlined")
    thread = thread_named(seen.stack, "inlined")
    assert frame_named(thread, "Frames.middle")["kind"] == "inlined"
    assert frames[0].file.endswith("libc.so.6") and frames[-1].file.endswith("libc.so.6")
    assert "Backtrace stopped" not in seen.said["bt"]


def test_every_thread_has_its_java_frames(seen):
    parts = re.split(r"^Thread \d+ .*?LWP (\d+).*$", seen.said["all"], flags=re.MULTILINE)
    shown = {int(tid): backtrace(text) for tid, text in zip(parts[1::2], parts[2::2], strict=True)}
    for name in "inlined", "constants", "deoptimized", "dead", "scalar", "hidden", "osr":
        thread = thread_named(seen.stack, name)
        frames = shown[thread["tid"]]
        assert own_trace(frames) == reported_trace(seen.jvm, name)
        assert len(frames) >= len(thread["frames"])
    assert "Backtrace stopped" not in seen.said["all"]


def test_arguments(seen):
    arguments = {frame.name: frame.arguments for frame in backtrace(seen.said["bt"])}
    expected = {"outer": "a=1234", "middle": "b=1235", "inner": "c=1236"}
    for method, argument in expected.items():
        shown = arguments[f"Frames.{method}"]
        if seen.jvm.jdk.is_hotspot:
            assert shown == argument
        else:  # whose compiler keeps no record of numbers
            assert shown.split(" <")[0] in (argument, f"{argument[0]}=<optimized out>")
    assert arguments["Frames.middle"].replace("=", " = ") in seen.said["args"]


def test_moving_between_frames(seen):
    levels = {frame.name: frame for frame in backtrace(seen.said["bt"])}
    source = (PROGRAMS / "Frames.java").read_text().splitlines()
    moves = {"frame": "middle", "up": "outer", "down": "inner", "selection": "inner"}
    for command, method in moves.items():
        frame = levels[f"Frames.{method}"]
        heading = f"#{frame.level:<2} {frame.name} ({frame.arguments}) at Frames.java:{frame.line}"
        assert heading in seen.said[command]
        assert seen.said[command].endswith(f"{frame.line}\t{source[frame.line - 1]}\n")


def test_locals(seen):
    shown = dict(re.findall(r"^(\w+) = (.*)$", seen.said["locals"], re.MULTILINE))
    expected = {"i": "-7", "j": "1311768467463790320", "f": "-1.5", "d": "6.02E23"}
    expected |= {"text": '"literal"', "nothing": "null"}
    assert shown.keys() == expected.keys()
    allowed = () if seen.jvm.jdk.is_hotspot else ("<optimized out>",)
    assert all(shown[name] in (value, *allowed) for name, value in expected.items()), shown
    assert {each["name"]: each["value"] for each in seen.mi.variables} == shown
    assert seen.said["pp local"].startswith(shown["text"])


def test_registers_and_code(seen):
    frame = frame_named(thread_named(seen.stack, "inlined"), "Frames.inner")
    cpu = seen.jvm.jdk.cpu
    assert re.search(rf"{cpu.pc} +{frame['pc']} ", seen.said["registers"])
    assert re.search(rf"{cpu.sp} +{frame['sp']} ", seen.said["registers"])
    assert re.search(rf"{cpu.scratch[0]} +<not saved>", seen.said["registers"])
    assert seen.said["code"].split()[0] == f"{int(frame['pc'], 16) - 64:#x}:"
    assert len(seen.said["code"].splitlines()) == 20


def test_hotspots_helpers(seen):
    thread = thread_named(seen.stack, "inlined")
    inner = frame_named(thread, "Frames.inner")
    compiled = next(
        each for each in thread["frames"][inner["index"] :] if each["kind"] == "compiled"
    )
    assert f"{inner['pc']}: compiled code of {frame_name(compiled)}(" in seen.said["findpc"]
    assert frame_name(compiled) in seen.said["disnm"] and inner["pc"] in seen.said["disnm"]
    assert all(frame_name(frame) in seen.said["psf"] for frame in java_frames(thread))
    machine_frames = [frame for frame in java_frames(thread) if frame["kind"] != "inlined"]
    assert seen.said["pfl"].count("Stack slots") == len(machine_frames)
    assert seen.said["pp object"].startswith(f"Frames$Shape@{seen.stack['shape']}")
    assert '"constants"' in seen.said["pp other"]


def test_jvm_runs_the_other_commands(seen):
    assert seen.said["jvm print"] == '"word"\n'
    assert "Frames.forget(int, String, int)" in seen.said["jvm stack"]
    assert "Frames.inner(int)" in seen.said["jvm frame"].splitlines()[1]
    assert "unknown command 'nonsense'" in seen.said["jvm unknown"]
    assert "run it from a shell" in seen.said["jvm gdb"]


def test_mi_has_the_same_frames(seen):
    frames = backtrace(seen.said["bt"])
    assert [int(frame["level"]) for frame in seen.mi.frames] == [frame.level for frame in frames]
    for frame in filter(lambda frame: is_own(frame.name), frames):
        listed, arguments = seen.mi.frames[frame.level], seen.mi.arguments[frame.level]["args"]
        assert (listed["func"], listed["file"]) == (frame.name, "Frames.java")
        assert int(listed["line"]) == frame.line
        assert ", ".join(f"{each['name']}={each['value']}" for each in arguments) == frame.arguments


@pytest.mark.jdks(*JVMS)
def test_java_and_c_that_call_each_other(gdb, jvmscope, launch, jdk):
    jvm = launch(jdk, "Nested", 2, mode="interpreted", jni=["nested"])
    nested, signalled = (jvmscope.thread(jvm.pid, name)["tid"] for name in ("nested", "signalled"))
    commands = select_thread(nested), "bt", select_thread(signalled), "bt"
    _, first, _, second = gdb.batch(target_arguments(jvm, "live"), *commands)
    frames = backtrace(first)
    assert own_trace(frames) == reported_trace(jvm, "nested")
    cycle = ["Nested.callBack", "call_java", "Java_Nested_descend", "Nested.descend"]
    assert [frame.name for frame in frames if frame.name in cycle] == cycle * 3
    depths = [re.search(r"depth=(\d)", f.arguments)[1] for f in frames if f.name == cycle[0]]
    assert depths == ["0", "1", "2"]
    assert re.search(r"<signal handler called>.*Nested\.sleepInSignalHandler", second, re.DOTALL)


def test_mi_lists_parameters_that_have_no_location(gdb, jvmscope, launch):
    library = programs.jni_library("nested", ("-O2", "-g", "-fno-var-tracking"))
    flags = [f"-Djava.library.path={library.parent}"]
    jvm = launch(DEBIAN, "Nested", 2, mode="interpreted", flags=flags)
    tid = jvmscope.thread(jvm.pid, "nested")["tid"]
    with Mi(gdb, *target_arguments(jvm, "live")) as mi:
        mi.wait_for_stop()
        mi.command("-enable-frame-filters")
        mi.console(select_thread(tid))
        frames = mi.command("-stack-list-arguments --all-values")["stack-args"]
    assert "<optimized out>" in [each["value"] for frame in frames for each in frame["args"]]


@pytest.mark.jdks("25", "openj9")
def test_virtual_threads_of_one_name(gdb, jvmscope, launch, jdk):
    jvm = launch(jdk, "Namesakes", mode="interpreted")
    twins = jvmscope.json("stack", jvm.pid, "--thread", "twin", "--locals")["threads"]
    refusal = jvmscope.run("frame", jvm.pid, "--thread", "twin", "--frame", 0, expect=NO_ANSWER)
    assert len(twins) == 2 and all(twin["address"] in refusal.stderr for twin in twins)
    look = select_frame("Namesakes.hold"), "pp number", "psf"
    commands = [each for twin in twins for each in (select_thread(twin["carrier"]), *look)]
    said = gdb.batch(target_arguments(jvm, "live"), *commands)
    truth = [locals_of(frame_named(twin, "Namesakes.hold"))["number"]["value"] for twin in twins]
    assert [text.strip() for text in said[2::4]] == truth and sorted(truth) == ["1", "2"]
    assert [re.findall(r"number = (\d)", text) for text in said[3::4]] == [[it] for it in truth]


@pytest.mark.jdks("openj9")
@pytest.mark.kernel_core
def test_openj9s_own_dump(gdb, launch, jdk):
    """Its one thread has the tid of a forked copy."""
    flags = ["-Xdump:none", "-Xdump:system:events=gpf"]
    jvm = launch(jdk, "Faulty", jni=["crasher", "faulty"], flags=flags)
    jvm.resume()
    jvm.process.wait()
    commands = select_frame("Faulty.called"), "pp depth", "psf", "pfl"
    _, depth, *stacks = gdb.batch([jdk.tool("java"), *jvm.dumps("System")], *commands)
    assert depth == "7\n" and all("Faulty.called(int)" in text for text in stacks)


def test_text_in_the_c_locale(gdb, jvmscope, launch):
    jvm = launch(DEBIAN, "Hostile", mode="interpreted")
    plain = Gdb(jvmscope, gdb.program)
    plain.env["LC_ALL"] = "C"
    (frames,) = plain.batch(target_arguments(jvm, "live"), "thread apply all bt")
    assert r'hold (text="a\u001b[2Jb\u0007c\rd\ne\u009bf\u00e9\ud83d\ude00")' in frames


def test_a_c_program_is_left_alone(gdb, jvmscope):
    commands = ["break exit", "run", "bt", "up", "info locals", "info breakpoints", "psf", "bt"]
    *ours, refusal, after = gdb.batch(["/bin/true"], *commands)
    theirs = Gdb(jvmscope, gdb.program, plugin=False).batch(["/bin/true"], *commands[:-2])
    assert re.sub("0x[0-9a-f]+", "", str(ours)) == re.sub("0x[0-9a-f]+", "", str(theirs))
    assert "has no JVM" in refusal and after == ours[2]


@pytest.mark.parametrize(
    "sabotage",
    [
        "jvmscope_gdb.stack.Stack._give_ids = lambda self: 1 / 0",
        "jvmscope_gdb.stack.Stack._give_ids = lambda self: self._session.read_locals(8)",
    ],
    ids=["exception", "crash"],
)
def test_a_fault_in_the_plugin_leaves_gdb_its_native_frames(gdb, jvmscope, launch, sabotage):
    jvm = launch(DEBIAN, "Sleeper")
    tid = jvmscope.thread(jvm.pid, "worker")["tid"]
    commands = f"python import jvmscope_gdb; {sabotage}", select_thread(tid), "bt", "print 6 * 7"
    outputs = gdb.batch(target_arguments(jvm, "live"), *commands)
    assert "".join(outputs).count("the plug-in failed") == 1
    assert any(frame.name.startswith("JVM_Sleep") for frame in backtrace(outputs[2]))
    assert outputs[3] == "$1 = 42\n"


def test_an_installed_plugin_works_from_a_gdbinit_after_a_move(gdb, jvmscope, launch, tmp_path):
    build = jvmscope.path.parents[1]
    if not (build / "cmake_install.cmake").exists():
        pytest.skip("JVMSCOPE is not in a build directory, so there is nothing to install")
    subprocess.check_output(["cmake", "--install", build, "--prefix", tmp_path / "first"])
    prefix = shutil.move(tmp_path / "first", tmp_path / "it's moved")
    plugin = subprocess.check_output([prefix / "bin/jvmscope", "gdb", "--print-plugin"], text=True)
    assert plugin.startswith(str(prefix))
    (tmp_path / "gdbinit").write_text(f"source {plugin}" * 2)
    jvm = launch(DEBIAN, "Sleeper", mode="interpreted")
    commands = f"source {tmp_path / 'gdbinit'}", "thread apply all bt"
    plain = Gdb(jvmscope, gdb.program, plugin=False)
    _, frames = plain.batch(target_arguments(jvm, "core"), *commands)
    assert frames.count("Sleeper.work (n=42)") == 1, frames


def test_arguments_and_exit_code_are_gdbs(gdb, jvmscope):
    command = gdb.command("-batch", "-ex", "quit 7")
    assert subprocess.run(command, env=gdb.env, check=False).returncode == 7
    assert "install gdb" in jvmscope.run("gdb", expect=1).stderr
    assert "--print-plugin" in jvmscope.run("gdb", "--help").stdout
