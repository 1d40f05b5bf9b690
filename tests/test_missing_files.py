"""JVMs whose JDK or JNI library is stripped, deleted, replaced, moved or nowhere to be had."""

import http.server
import os
import re
import shutil
import socket
import subprocess
import threading
from pathlib import Path

import pytest

from support import namespaces, programs, shipped
from support.jdks import DEBIAN
from support.jvm import java_command
from support.paths import PROGRAMS
from support.product import (
    NO_ANSWER,
    PARTIAL,
    WHOLE,
    checks_of,
    frame_name,
    frame_named,
    thread_named,
)

both_vms = pytest.mark.jdks("17", "openj9")
AS_A_USER = {"under": namespaces.WITHOUT_MAP_FILES}
NO_UNWIND_DATA = ("-g0", "-fno-asynchronous-unwind-tables", "-fomit-frame-pointer", "-s")


def objcopy(*arguments):
    subprocess.run(["objcopy", *arguments], check=True)


def build_id(path):
    return re.search(
        r"Build ID: (\w+)", subprocess.check_output(["readelf", "-n", path], text=True)
    )[1]


def keep_file_pages(jvm):
    Path(f"/proc/{jvm.pid}/coredump_filter").write_text("0x3f")


def worker_of(jvmscope, target, *options, **run):
    """The whole answer, and the thread in it."""
    stack = jvmscope.json("stack", target, "--thread", "worker", "--locals", *options, **run)
    return stack, thread_named(stack, "worker")


@both_vms
def test_library_that_was_unpacked_and_deleted(jvmscope, launch, jdk, tmp_path, source):
    unpacked = Path(shutil.copy(shipped.library(), tmp_path / "shipped4711.tmp"))
    jvm = shipped.start(launch, jdk, unpacked)
    keep_file_pages(jvm)
    unpacked.unlink()
    if source == "live" and namespaces.WITHOUT_MAP_FILES:
        stack, worker = worker_of(jvmscope, jvm.pid)
        assert (shipped.library_frames(worker), stack["warnings"]) == (shipped.with_lines(jvm), [])

    target = jvm.target(source)
    worker = shipped.check_commands(jvmscope, jvm, target, **AS_A_USER)
    assert shipped.library_frames(worker) == shipped.WITH_EXPORTS
    shipped.only_warning(
        worker_of(jvmscope, target, **AS_A_USER)[0], f"^{unpacked} was deleted.*--lib-path"
    )
    assert jvmscope.json("stack", target, "--thread", "waiter", **AS_A_USER)["warnings"] == []
    code = jvmscope.json("disasm", target, "Java_Shipped_relay", **AS_A_USER)["code"]
    assert code[-1]["text"] == "ret"
    assert "was deleted" in checks_of(jvmscope, target, **AS_A_USER)[f"file:{unpacked}"]["detail"]

    # The original has another name, and lies beside another build.
    shutil.copy(shipped.library("-O0"), tmp_path / "a.so")
    shutil.copy(shipped.library(), tmp_path / "libshipped.so")
    stack, worker = worker_of(jvmscope, target, "--lib-path", tmp_path, **AS_A_USER)
    assert (shipped.library_frames(worker), stack["warnings"]) == (shipped.with_lines(jvm), [])


@pytest.mark.release
def test_library_that_does_not_fit_in_the_address_space(jvmscope, launch, tmp_path):
    limit = 16 * 2**30
    library = Path(shutil.copy(shipped.library(), tmp_path))
    jvm = shipped.start(launch, DEBIAN, library)
    os.truncate(library, limit)  # a hole, which no segment reaches
    stack, worker = worker_of(jvmscope, jvm.pid, under=["/usr/bin/prlimit", f"--as={limit}"])
    library.unlink()
    shipped.check_java(worker, jvm)
    shipped.only_warning(stack, "libshipped.so does not fit.*ulimit -v")


@both_vms
@pytest.mark.parametrize("ids", ["-Wl,--build-id", "-Wl,--build-id=none"])
def test_library_that_was_replaced(jvmscope, launch, jdk, tmp_path, ids):
    """The other build differs in one constant, and in the name of a function."""
    library = Path(shutil.copy(shipped.library(ids), tmp_path))
    jvm = shipped.start(launch, jdk, library)
    keep_file_pages(jvm)
    library.unlink()
    shutil.copy(shipped.library(ids, "-Dcall_java=call_lava", "-DEXTRA=2"), library)
    for source in ("live", "core"):
        stack, worker = worker_of(jvmscope, jvm.target(source), **AS_A_USER)
        shipped.check_java(worker, jvm)
        assert shipped.library_frames(worker) == shipped.WITH_EXPORTS
        shipped.only_warning(stack, f"^{library} is not the file")


@both_vms
@pytest.mark.parametrize("other", ["-Dcall_java=call_lava", "-Wl,-z,noseparate-code"])
def test_library_that_was_overwritten_in_place(jvmscope, launch, jdk, tmp_path, other):
    """Its pages in the process change too, so they match the new file, in whatever layout."""
    library = Path(shutil.copy(shipped.library(), tmp_path))
    jvm = shipped.start(launch, jdk, library)
    keep_file_pages(jvm)
    shutil.copy(shipped.library(other), library)
    jvmscope.run("capture", jvm.pid, "-o", tmp_path / "capture", expect=(WHOLE, PARTIAL))
    for source in ("live", "core", None):
        target = jvm.target(source) if source else tmp_path / "capture"
        stack, worker = worker_of(jvmscope, target, expect=(WHOLE, PARTIAL))
        shipped.check_java(worker, jvm)
        shipped.only_warning(stack, f"^{library} was overwritten.*may be wrong.*`mv`")
        assert jvmscope.json("stack", target, "--thread", "waiter")["warnings"] == []
        if source:
            assert "overwritten" in checks_of(jvmscope, target)[f"file:{library}"]["detail"]
    (tmp_path / "capture").unlink()


def test_libraries_that_ran_under_one_name(jvmscope, launch, tmp_path):
    """Three builds, of which the two that are preloaded lie side by side."""
    library, originals = tmp_path / "libshipped.so", tmp_path / "originals"
    originals.mkdir()
    builds = {"a": ["-Dcall_java=call_lava"], "b": ["-O0"], "c": []}
    for name, flags in builds.items():
        shutil.copy(shipped.library(*flags), originals / name)
    script = f"""
        cp {originals}/a {library}; exec 8<{library}; rm {library}
        cp {originals}/b {library}; exec 9<{library}; rm {library}
        cp {originals}/c {library}
        LD_PRELOAD=/proc/self/fd/8:/proc/self/fd/9 exec "$@"
    """
    command = java_command(DEBIAN, "Shipped", "interpreted")
    jvm = launch.command(DEBIAN, ["sh", "-ec", script, "sh", *command, library])
    jvm.wait_ready()
    jvm.wait_idle()
    library.unlink()
    for source in ("live", "core"):
        target = jvm.target(source)
        modules = jvmscope.json("info", target, "--lib-path", originals, **AS_A_USER)["modules"]
        files = [Path(it["file"]).name for it in modules if it["path"] == str(library)]
        assert sorted(files) == list(builds)
        _, worker = worker_of(jvmscope, target, "--lib-path", originals, **AS_A_USER)
        assert shipped.library_frames(worker) == shipped.with_lines(jvm)
        assert not checks_of(jvmscope, target, **AS_A_USER)[f"file:{library}"]["ok"]


def own_copy(jdk, directory):
    """Links stand for all but the libraries, whose paths decide where a JVM looks for the rest."""

    def copy(source, destination):
        own = source.endswith((".so", "/java"))
        return shutil.copy(source, destination) if own else Path(destination).symlink_to(source)

    shutil.copytree(
        jdk.home,
        directory,
        copy_function=copy,
        ignore_dangling_symlinks=True,
        ignore=shutil.ignore_patterns("jmods", "legal", "docs", "man", "src.zip"),
    )
    return directory


def start_from(launch, jdk, home):
    command = java_command(jdk, "Shipped", "interpreted")
    jvm = launch.command(jdk, [home / "bin/java", *command[1:], shipped.library()])
    jvm.wait_ready()
    jvm.wait_idle()
    return jvm


@both_vms
def test_jdk_that_was_upgraded_under_the_process(jvmscope, launch, jdk, tmp_path):
    home = own_copy(jdk, tmp_path / "jdk")
    jvm = start_from(launch, jdk, home)
    keep_file_pages(jvm)
    before = [frame_name(frame) for frame in jvmscope.thread(jvm.pid, "worker")["frames"]]
    for library in home.rglob("*.so"):
        library.unlink()
        library.symlink_to(shipped.library())
        library.with_suffix(".debuginfo").unlink(missing_ok=True)  # which would still give names
    for source in ("live", "core"):
        target = jvm.target(source)
        worker = shipped.check_commands(jvmscope, jvm, target, **AS_A_USER)
        after = [frame_name(frame) for frame in worker["frames"]]
        assert after != before
        assert all(name in (old, "") for name, old in zip(after, before, strict=True))
        stack = jvmscope.json("stack", target, **AS_A_USER)
        shipped.only_warning(stack, rf"^{home}/\S+ is not the file.* more missing.*--lib-path")
        stack, worker = worker_of(jvmscope, target, "--lib-path", jdk.home, **AS_A_USER)
        assert ([frame_name(frame) for frame in worker["frames"]], stack["warnings"]) == (
            before,
            [],
        )
    shutil.rmtree(home)


@namespaces.needed
@pytest.mark.kernel_core
@pytest.mark.jdks("8", "11", "25", "openj9")
def test_no_jdk_at_all(jvmscope, launch, jdk, tmp_path):
    """With each JVM's own choice of what a core holds."""
    jvm = shipped.start(launch, jdk)
    core = jvm.core()
    moved = tmp_path / "moved"
    moved.mkdir()
    hidden = namespaces.after(f"mount --rbind {jdk.home} {moved}; mount -t tmpfs none {jdk.home}")
    if jdk.is_hotspot and jdk.version == 8:
        error = jvmscope.run("stack", core, under=hidden, expect=NO_ANSWER).stderr
        assert re.search("libjvm.so was not found.*--lib-path", error)
    else:
        run = {"under": hidden}
        shipped.check_commands(jvmscope, jvm, core, **run)
        assert any("was not found" in it for it in jvmscope.json("stack", core, **run)["warnings"])
        for module in jvmscope.json("info", core, **run)["modules"]:
            gone = module["path"].startswith(f"{jdk.home.resolve()}/")
            assert module["found"] != gone and ("--sysroot" in module.get("remedy", "")) == gone
    found = jvmscope.json("stack", core, "--lib-path", moved, under=hidden)
    assert found == jvmscope.json("stack", core)


@namespaces.needed
@pytest.mark.jdks("8")
def test_no_jdk_8_once_its_cores_hold_file_pages(jvmscope, launch, jdk):
    jvm = shipped.start(launch, jdk)
    keep_file_pages(jvm)
    hidden = namespaces.after(f"mount -t tmpfs none {jdk.home}")
    shipped.check_commands(jvmscope, jvm, jvm.core(), under=hidden)


@pytest.mark.kernel_core
def test_core_without_library_headers_blames_the_filter(jvmscope, launch):
    jvm = shipped.start(launch, DEBIAN)
    Path(f"/proc/{jvm.pid}/coredump_filter").write_text("0x23")
    error = jvmscope.run("stack", jvm.core(), expect=NO_ANSWER).stderr
    assert re.search("libjvm.so is not used.*coredump_filter", error) and "--lib-path" not in error


@pytest.mark.kernel_core
@pytest.mark.jdks("8")
def test_mapped_jars_are_not_missed(jvmscope, launch, jdk):
    jvm = shipped.start(launch, jdk)
    jar = re.search(r"(?m)^(\w+)-.* r--s .*/rt\.jar$", Path(f"/proc/{jvm.pid}/maps").read_text())
    answer = jvmscope.json("whatis", jvm.core(), f"0x{jar[1]}")
    assert "rt.jar" in answer["description"] and answer["warnings"] == []


@pytest.mark.jdks("8", "17", "25", "openj9")
def test_jvm_embedded_in_another_program(jvmscope, launch, jdk, tmp_path):
    include = DEBIAN.home / "include"
    compiler = ["cc", "-g", f"-I{include}", f"-I{include}/linux", PROGRAMS / "embedder.c"]
    subprocess.run([*compiler, "-o", tmp_path / "server"], check=True)
    (libjvm,) = jdk.home.glob("**/server/libjvm.so")
    options = [*jdk.small_footprint(), *jdk.dies_on_abort(), "-Xint"]
    options.append(f"-Djava.class.path={programs.classes('Shipped')}")
    jvm = launch.command(jdk, [tmp_path / "server", libjvm, shipped.library(), *options])
    jvm.wait_ready()
    jvm.wait_idle()
    for source in ("live", "core"):
        target = jvm.target(source)
        shipped.check_commands(jvmscope, jvm, target)
        main = jvmscope.thread(target, "main")
        names = [frame_name(frame) for frame in main["frames"]]
        assert names.index("Shipped.main") < names.index("run_service") == names.index("main") - 1
        assert main["tid"] == jvm.pid
        assert checks_of(jvmscope, target)["jvm"]["ok"]


@both_vms
def test_stripped_library_without_unwind_data(jvmscope, launch, jdk, tmp_path):
    library = tmp_path / "libshipped.so"
    objcopy("-R.eh_frame", "-R.eh_frame_hdr", shipped.library(*NO_UNWIND_DATA), library)
    jvm = shipped.start(launch, jdk, library)
    for source in ("live", "core"):
        stack, worker = worker_of(jvmscope, jvm.target(source))
        shipped.check_java(worker, jvm)
        assert (shipped.library_frames(worker), stack["warnings"]) == (shipped.WITH_EXPORTS, [])


@both_vms
def test_java_frames_survive_wrong_unwind_data(jvmscope, launch, jdk):
    """It leads past Java frames, to a word that is no return address."""
    jvm = shipped.start(launch, jdk, shipped.library("-DUNWIND_ERROR=260"))
    _, worker = worker_of(jvmscope, jvm.pid, expect=PARTIAL)
    shipped.check_java(worker, jvm)
    assert shipped.library_frames(worker) == shipped.with_lines(jvm)[:1]


@both_vms
@pytest.mark.kernel_core
def test_java_frames_survive_a_library_with_neither_file_nor_pages(jvmscope, launch, jdk, tmp_path):
    library = Path(shutil.copy(shipped.library(), tmp_path))
    jvm = shipped.start(launch, jdk, library)
    Path(f"/proc/{jvm.pid}/coredump_filter").write_text("0x33")
    core = jvm.core()
    library.unlink()
    stack, worker = worker_of(jvmscope, core, expect=PARTIAL)
    shipped.check_java(worker, jvm)
    assert "libshipped.so" in worker["stopped_because"]
    shipped.only_warning(stack, f"^{library} was not found")


def test_symbols_embedded_in_a_stripped_library(jvmscope, launch, tmp_path):
    library, symbols = tmp_path / "libshipped.so", tmp_path / "symbols"
    objcopy("--only-keep-debug", shipped.library(), symbols)
    objcopy("--strip-all", "--keep-symbol=call_java", symbols)
    subprocess.run(["xz", symbols], check=True)
    objcopy("--strip-all", f"--add-section=.gnu_debugdata={symbols}.xz", shipped.library(), library)
    jvm = shipped.start(launch, DEBIAN, library)
    assert shipped.library_frames(jvmscope.thread(jvm.pid, "worker")) == shipped.WITH_SYMBOLS


def library_with_shared_debug_data(directory, shared, link):
    """In DWARF 4, the directory of a relative source file is among the strings that dwz moves."""
    include = DEBIAN.home / "include"
    compiler = ["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", "-gdwarf-4", f"-I{include}"]
    library, twin = directory / "libshipped.so", directory / "twin.so"
    subprocess.run(
        [*compiler, f"-I{include}/linux", "shipped.c", "-o", library], cwd=PROGRAMS, check=True
    )
    shutil.copy(library, twin)
    shared.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["dwz", "-m", shared, "-M", link, library, twin], check=True)
    return library


def test_debug_data_that_dwz_has_shared(jvmscope, launch, tmp_path):
    root, link = tmp_path / "root", "/usr/lib/debug/.dwz/shipped"
    library = library_with_shared_debug_data(tmp_path, Path(f"{root}{link}"), link)
    jvm = shipped.start(launch, DEBIAN, library)
    frame = frame_named(jvmscope.thread(jvm.pid, "worker", "--sysroot", root), "call_java")
    assert (frame["file"], frame["line"]) == (f"{PROGRAMS}/shipped.c", int(jvm.facts["line"]))


def test_shared_debug_data_of_another_build_or_in_a_pipe(jvmscope, launch, tmp_path):
    def place():
        frame = frame_named(jvmscope.thread(jvm.pid, "worker"), "call_java")
        return frame["file"], frame["line"]

    shared = tmp_path / "shared"
    jvm = shipped.start(launch, DEBIAN, library_with_shared_debug_data(tmp_path, shared, shared))
    other = shared.read_bytes().replace(bytes.fromhex(build_id(shared)), bytes(20))
    shared.write_bytes(other.replace(b"/programs", b"/pilgrims"))
    assert place() == ("shipped.c", int(jvm.facts["line"]))
    shared.unlink()
    os.mkfifo(shared)
    assert place() == ("shipped.c", int(jvm.facts["line"]))


def test_file_of_the_kernel_is_no_source(jvmscope, launch):
    library = shipped.library(f"-fdebug-prefix-map={PROGRAMS}/shipped.c=/proc/self/status")
    jvm = shipped.start(launch, DEBIAN, library)
    frame = frame_named(jvmscope.thread(jvm.pid, "worker"), "call_java")
    assert frame["file"] == "/proc/self/status"
    where = ("--thread", "worker", "--frame", frame["index"])
    assert "source" not in jvmscope.json("frame", jvm.pid, *where)


class DebugServer(http.server.ThreadingHTTPServer):
    """A debuginfod on this machine, which serves `files` and notes what it is asked."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests.append(self.path)
            self.server.on_request()
            file = self.server.files.get(self.path.replace("%2F", "/"))
            content = file.read_bytes() if file else b""
            self.send_response(200 if file else 404)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    def __init__(self, cache):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.files, self.requests, self.on_request = {}, [], lambda: None
        url = f"http://127.0.0.1:{self.server_port}"
        self.env = {"DEBUGINFOD_URLS": url, "DEBUGINFOD_CACHE_PATH": str(cache)}


@pytest.fixture
def server(tmp_path):
    with DebugServer(tmp_path / "cache") as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@both_vms
def test_debuginfod(jvmscope, launch, jdk, tmp_path, server):
    built = shipped.library(f"-fdebug-prefix-map={PROGRAMS}=/built/here")
    library, debug = tmp_path / "libshipped.so", tmp_path / "debug"
    objcopy("--only-keep-debug", built, debug)
    objcopy("--strip-all", built, library)
    prefix = f"/buildid/{build_id(library)}"
    server.files = {
        f"{prefix}/debuginfo": debug,
        f"{prefix}/executable": library.with_name("kept"),
        f"{prefix}/source/built/here/shipped.c": PROGRAMS / "shipped.c",
    }
    jvm = shipped.start(launch, jdk, library)
    states = set()
    server.on_request = lambda: states.update(jvm.thread_states().values())

    unset = {**server.env, "DEBUGINFOD_URLS": ""}
    assert (
        shipped.library_frames(worker_of(jvmscope, jvm.pid, env=unset)[1]) == shipped.WITH_EXPORTS
    )
    assert server.requests == [] and not (tmp_path / "cache").exists()

    stack, worker = worker_of(jvmscope, jvm.pid, env=server.env)
    assert (shipped.library_frames(worker), stack["warnings"]) == (shipped.with_lines(jvm), [])
    where = ("--thread", "worker", "--frame", frame_named(worker, "call_java")["index"])
    assert "CallStaticIntMethod" in jvmscope.run("frame", jvm.pid, *where, env=server.env).stdout
    assert states and "t" not in states, "a download held the JVM paused"

    server.on_request = lambda: None
    Path(f"/proc/{jvm.pid}/coredump_filter").write_text("0x33")
    core = jvm.core()
    library.rename(library.with_name("kept"))
    stack, worker = worker_of(jvmscope, core, env=server.env)
    assert (shipped.library_frames(worker), stack["warnings"]) == (shipped.with_lines(jvm), [])
    assert f"{prefix}/executable" in server.requests


def test_debuginfod_that_is_wrong_or_down(jvmscope, launch, tmp_path, server):
    library = tmp_path / "libshipped.so"
    objcopy("--strip-all", shipped.library(), library)
    server.files = {f"/buildid/{build_id(library)}/debuginfo": shipped.library("-O0")}
    jvm = shipped.start(launch, DEBIAN, library)
    _, worker = worker_of(jvmscope, jvm.pid, env=server.env)
    assert shipped.library_frames(worker) == shipped.WITH_EXPORTS
    assert set(server.files) <= set(server.requests)

    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        env = {"DEBUGINFOD_URLS": url, "DEBUGINFOD_CACHE_PATH": str(tmp_path / "other")}
        stack, worker = worker_of(jvmscope, jvm.pid, env=env)
    shipped.check_java(worker, jvm)
    shipped.only_warning(stack, "debuginfod failed.*DEBUGINFOD_URLS")
