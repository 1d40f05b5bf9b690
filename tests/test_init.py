"""`jvmscope init`. What it writes is used as the editor would use it."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from support.dap import Client
from support.gdb import Gdb, Mi
from support.jdks import DEBIAN
from support.product import NO_ANSWER, PARTIAL, WHOLE

AWKWARD = "my 'odd' \"tree\" [1] $HOME"
JAVA = """package demo.app;

public class Adder {
    static native int add(int a, int b);

    public static void main(String[] args) {
        System.loadLibrary("adder");
        System.out.println(add(40, 2));
    }
}
"""
C = """#include <jni.h>

JNIEXPORT jint JNICALL Java_demo_app_Adder_add(JNIEnv *env, jclass class, jint a, jint b)
{
    return a + b;
}
"""
BUILD_COMMAND = (
    f"{DEBIAN.tool('javac')} -J-XX:TieredStopAtLevel=1 -g -d 'out dir' src/demo/app/Adder.java; "
    f"cc -g -shared -fPIC -I{DEBIAN.home}/include -I{DEBIAN.home}/include/linux "
    'native/adder.c -o "native/libadder.so"'
)
WITH_JAVA = {"JAVA_HOME": str(DEBIAN.home)}


def make_tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def jni_sources(parent, java=JAVA, c=C):
    return make_tree(parent / AWKWARD, {"src/demo/app/Adder.java": java, "native/adder.c": c})


def expanded(value, root):
    if isinstance(value, dict):
        return {key: expanded(item, root) for key, item in value.items()}
    if isinstance(value, list):
        return [expanded(item, root) for item in value]
    return value.replace("${workspaceFolder}", str(root)) if isinstance(value, str) else value


def planned(jvmscope, root, *arguments):
    """Each file's contents by its stem, as the editor sees them. Nothing is written."""
    answer = jvmscope.json("init", root, "--dry-run", "--force", *arguments, env=WITH_JAVA)
    files = {Path(file["path"]).stem: expanded(file["contents"], root) for file in answer["files"]}
    return {**answer, **files}


def assert_paths_exist(files):
    paths = list(files["settings"].get("C_Cpp.default.includePath", []))
    paths += filter(None, [files["settings"].get("C_Cpp.default.compileCommands")])
    assert paths
    for configuration in files["launch"]["configurations"]:
        paths += [configuration[key] for key in ("program", "cwd") if key in configuration]
        for command in configuration.get("setupCommands", [])[:1]:
            paths.append(shlex.split(command["text"])[-1].removeprefix("source "))
    assert [path for path in paths if not Path(path).exists()] == []


def assert_compiles(files, compiler, source):
    flags = [f"-I{path}" for path in files["settings"]["C_Cpp.default.includePath"]]
    flags += [f"-D{name}" for name in files["settings"]["C_Cpp.default.defines"]]
    subprocess.run([compiler, "-fsyntax-only", "-w", *flags, source], check=True)


def run_build_task(files):
    (task,) = files["tasks"]["tasks"]
    options = {"cwd": task["options"]["cwd"], "capture_output": True, "text": True}
    return subprocess.run(task["command"], shell=True, check=False, **options)


def stack_at_breakpoint(jvmscope, configuration, function):
    """Replays a launch as the C/C++ extension does, and gives the names of the frames."""
    with Mi(Gdb(jvmscope, plugin=False)) as mi:
        for command in configuration["setupCommands"]:
            mi.command(command["text"])
        mi.command(f"-environment-cd {json.dumps(configuration['cwd'])}")
        mi.command(f"-file-exec-and-symbols {json.dumps(configuration['program'])}")
        mi.command(f"-exec-arguments {shlex.join(configuration['args'])}")
        mi.command(f"-break-insert -f {function}")
        mi.command("-exec-run")
        assert mi.wait_for_stop()["reason"] == "breakpoint-hit"
        return [frame["func"] for frame in mi.command("-stack-list-frames")["stack"]]


@pytest.fixture(scope="module")
def project(jvmscope, tmp_path_factory):
    root = jni_sources(tmp_path_factory.mktemp("init"))
    result = run_build_task(planned(jvmscope, root, "--build", BUILD_COMMAND))
    assert result.returncode == 0, result.stderr
    return root


@pytest.fixture
def openj9_tree():
    if not os.environ.get("OPENJ9_TREE"):
        pytest.skip("set OPENJ9_TREE to a built source tree of OpenJ9")
    return Path(os.environ["OPENJ9_TREE"]).resolve()


def test_jni_project(jvmscope, project):
    files = planned(jvmscope, project, "--build", BUILD_COMMAND)
    assert (files["kind"], files["warnings"]) == ("jni", [])
    assert_paths_exist(files)
    assert_compiles(files, "cc", project / "native/adder.c")
    run = files["launch"]["configurations"][0]
    assert subprocess.check_output([run["program"], *run["args"]], cwd=run["cwd"]) == b"42\n"
    assert files["devcontainer"]["capAdd"] == ["SYS_PTRACE"]
    assert "privileged" not in json.dumps(files["devcontainer"])


def test_launch_of_a_jni_project(jvmscope, project):
    run = planned(jvmscope, project)["launch"]["configurations"][1]
    names = stack_at_breakpoint(jvmscope, run, "Java_demo_app_Adder_add")
    assert names[:3] == ["Java_demo_app_Adder_add", "demo.app.Adder.add", "demo.app.Adder.main"]


def test_launch_of_an_openj9_tree(jvmscope, openj9_tree):
    run = planned(jvmscope, openj9_tree)["launch"]["configurations"][1]
    names = stack_at_breakpoint(jvmscope, run, "Java_java_io_FileOutputStream_writeBytes")
    assert names[0] == "Java_java_io_FileOutputStream_writeBytes"
    assert "java.io.FileOutputStream.writeBytes" in names
    assert "java.lang.VersionProps.print" in names


@pytest.mark.full
def test_f5_stops_in_the_vm_and_the_jit_of_an_openj9_tree(jvmscope, openj9_tree):
    files = planned(jvmscope, openj9_tree, "--", "-Xjit:count=0", "-version")
    source = {"path": str(openj9_tree / "openj9/runtime/vm/classsupport.c")}
    lines = Path(source["path"]).read_text().splitlines()
    line = next(at for at, text in enumerate(lines, 1) if text.startswith("internalFindClassUTF8("))
    client = Client(jvmscope, env=Gdb(jvmscope).env)
    try:
        client.ask("setBreakpoints", source=source, breakpoints=[{"line": line}])
        thread = client.start(**files["launch"]["configurations"][0], threadStates=True)["threadId"]
        top = client.ask("stackTrace", threadId=thread, levels=1)["stackFrames"][0]
        assert (top["name"], top["source"]["path"]) == ("internalFindClassUTF8", source["path"])
        client.ask("setBreakpoints", source=source, breakpoints=[])
        client.ask("setFunctionBreakpoints", breakpoints=[{"name": "OMR::Compilation::compile"}])
        client.ask("continue", threadId=thread)
        thread = client.event("stopped", "exited")["threadId"]
        names = {each["id"]: each["name"] for each in client.ask("threads")["threads"]}
        assert re.search(r", compiles [a-z]+\.", names[thread])
    finally:
        client.close()


def test_openj9_tree(jvmscope, openj9_tree):
    for root in (openj9_tree / "openj9", openj9_tree):
        files = planned(jvmscope, root)
        assert files["kind"] == "openj9"
        assert_paths_exist(files)
    if "C_Cpp.default.includePath" in files["settings"]:
        for source in ("vm/jnicsup.cpp", "compiler/env/J9ObjectModel.cpp"):
            assert_compiles(files, "c++", openj9_tree / "openj9/runtime" / source)


def test_cmake_flags_of_an_openj9_tree(jvmscope, tmp_path):
    root = make_tree(tmp_path / "a tree", {"openj9/runtime/oti/j9.h": "", "build/x/spec.gmk": ""})
    flags = f'CXX_DEFINES = -DA -DB=\\"b\\"\nCXX_INCLUDES = -I"{root}/openj9/runtime/oti" -I/gone\n'
    make_tree(root, {"build/x/vm/runtime/vm/CMakeFiles/j9vm.dir/flags.make": flags})
    files = planned(jvmscope, root)
    assert files["settings"] == {
        "C_Cpp.default.includePath": [f"{root}/openj9/runtime/oti"],
        "C_Cpp.default.defines": ["A", 'B="b"'],
    }
    assert files["launch"]["configurations"][0]["program"] == "${input:java}"
    assert "java" in [prompt["id"] for prompt in files["launch"]["inputs"]]


def test_openjdk_tree_uses_its_newest_build(jvmscope, tmp_path):
    names = ["spec.gmk", "jdk/bin/java", "compile_commands.json"]
    built = {f"build/{build}/{name}": "" for build in ("old", "recent") for name in names}
    root = make_tree(tmp_path / AWKWARD, {"src/hotspot/share/a.cpp": "", **built})
    os.utime(root / "build/old/spec.gmk", (1, 1))
    files = planned(jvmscope, root, "--", "-Xint", "My Class")
    run = files["launch"]["configurations"][0]
    assert (files["kind"], run["args"]) == ("openjdk", ["-Xint", "My Class"])
    assert run["program"] == f"{root}/build/recent/jdk/bin/java"
    assert_paths_exist(files)


def test_compiler_errors_are_linked(jvmscope, tmp_path):
    root = jni_sources(tmp_path, JAVA.replace("add(40", "sum(40"), C.replace("a + b", "a + z"))
    files = planned(jvmscope, root, "--build", BUILD_COMMAND)
    pattern = files["tasks"]["tasks"][0]["problemMatcher"]["pattern"]
    matches = (
        re.match(pattern["regexp"], line) for line in run_build_task(files).stderr.split("\n")
    )
    found = [match.group(pattern["file"], pattern["line"]) for match in matches if match]
    assert found == [("src/demo/app/Adder.java", "8"), ("native/adder.c", "5")]


@pytest.mark.parametrize(
    "java",
    [
        JAVA.replace("\n", "\r\n"),
        JAVA.replace("\n", "\r"),
        "\ufeff" + JAVA,
        "/* This package is free; use it. */ " + JAVA,
        "/*\npackage old;\n*/\n// package older;\n" + JAVA,
    ],
    ids=["crlf", "cr", "bom", "comment", "commented out"],
)
def test_main_class_however_its_file_is_saved(jvmscope, tmp_path, java):
    root = make_tree(jni_sources(tmp_path, java), {"demo/app/Adder.class": ""})
    arguments = planned(jvmscope, root)["launch"]["configurations"][0]["args"]
    assert arguments[1:] == ["-cp", ".", "demo.app.Adder"]


def test_overwrites_only_when_asked(jvmscope, tmp_path):
    mine = "// my own\n{}"
    root = make_tree(jni_sources(tmp_path), {".vscode/settings.json": mine, "elsewhere": mine})
    (root / ".vscode/tasks.json").symlink_to(root / "elsewhere")

    def actions(*arguments, **options):
        files = jvmscope.json("init", *arguments, cwd=root, env=WITH_JAVA, **options)["files"]
        return [file["action"] for file in files]

    expected = planned(jvmscope, root)
    assert not (root / ".devcontainer").exists()
    assert actions(expect=PARTIAL) == ["kept", "kept", "wrote", "wrote", "wrote"]
    assert (root / ".vscode/settings.json").read_text() == mine
    assert actions("--force") == ["replaced", "replaced", "unchanged", "unchanged", "unchanged"]
    assert (root / "elsewhere").read_text() == mine
    written = {path.stem: json.loads(path.read_text()) for path in root.glob(".*/*")}
    assert len(written) == 5
    assert expanded(written, root) == {stem: expected[stem] for stem in written}


def test_refusals(jvmscope, tmp_path):
    def refusal(*arguments):
        return jvmscope.run("init", *arguments, expect=NO_ANSWER).stderr

    assert "jni.h" in refusal(tmp_path)
    assert list(tmp_path.iterdir()) == []
    assert "no directory" in refusal(tmp_path / "absent")
    root = make_tree(jni_sources(tmp_path), {"${env:X}/java": "", ".vscode": "a file"})
    (root / "${env:X}/java").chmod(0o755)
    assert "--java" in refusal(root, "--java", root / "absent")
    assert "--java" in refusal(root, "--java", DEBIAN.home)
    assert "misread" in refusal(root, "--java", root / "${env:X}/java")
    assert "cannot write" in refusal(root)
    assert jvmscope.run("init", root, "--json", expect=NO_ANSWER).stdout == ""


def test_names_that_the_editor_would_misread_are_left_out(jvmscope, tmp_path):
    odd = ["${command:x}/a.h", "${input:y}/liba.so", "new\nline/b.h", "\udcff/c.h", "bin/java/file"]
    root = make_tree(jni_sources(tmp_path), dict.fromkeys([*odd, "fine/d.h"], ""))
    answer = jvmscope.json("init", root, "--dry-run", env={"PATH": str(root / "bin")})
    settings, _, launch, *_ = (file["contents"] for file in answer["files"])
    assert settings["C_Cpp.default.includePath"] == ["${workspaceFolder}/fine"]
    assert launch["configurations"][0]["args"][0] == "-Djava.library.path=."
    assert launch["configurations"][0]["program"] == "${input:java}"
    assert sum("misread" in warning for warning in answer["warnings"]) == 4


def test_a_name_in_a_warning_is_escaped(jvmscope, tmp_path):
    root = make_tree(jni_sources(tmp_path), {"red\x1b[31m.c": ""})
    warnings = jvmscope.run("init", root, "--dry-run").stderr
    assert r"red\u001b[31m.c is left out" in warnings and "\x1b" not in warnings


@pytest.mark.parametrize("inside", [True, False], ids=["inside", "outside"])
def test_force_does_not_reach_out_of_the_tree(jvmscope, tmp_path, inside):
    root = jni_sources(tmp_path / "tree")
    shared = make_tree((root if inside else tmp_path) / "tree-shared", {"settings.json": "{}"})
    (root / ".vscode").symlink_to(shared)
    answer = jvmscope.json(
        "init", root, "--force", env=WITH_JAVA, expect=WHOLE if inside else PARTIAL
    )
    assert answer["files"][0]["action"] == ("replaced" if inside else "kept")
    assert ((shared / "settings.json").read_text() == "{}") != inside
    assert ("leaves the tree" in str(answer["warnings"])) != inside
