"""A capture gives the answers of what it was made from, with the JDK and debug files hidden."""

import hashlib
import json
import os
import random
import re
import shlex
import signal
import stat
import struct
import subprocess
from functools import partial
from pathlib import Path

import pytest

from support import jdks, namespaces, programs, shipped
from support.jdks import DEBIAN
from support.jvm import wait_for
from support.locking import lock_params
from support.params import collector_params, jdk_param
from support.paths import BUILD, PROGRAMS
from support.product import (
    NO_ANSWER,
    PARTIAL,
    USAGE,
    WHOLE,
    Product,
    frame_name,
    frame_named,
    locals_of,
    thread_named,
    without_c_values,
)

pytestmark = namespaces.needed

ANY = (WHOLE, PARTIAL)
DERBY = "/usr/share/java/derby.jar"
HPROF_HEADER_SIZE = 31  # which has the time
FRAME = ("--thread", "holder", "--frame")


def usually_on(*usual):
    params = [jdk_param(jdk, full=not jdk.is_one_of(*usual)) for jdk in jdks.ALL]
    return pytest.mark.parametrize("jdk", params)


@pytest.fixture
def capture(jvmscope, tmp_path):
    def capture(target, *options, **more):
        path = tmp_path / f"capture{len(list(tmp_path.iterdir()))}"
        jvmscope.run("capture", target, "-o", path, *options, **more)
        return path

    yield capture
    for path in tmp_path.glob("capture*"):
        path.unlink()


class Elsewhere(Product):
    """The product on a machine that has neither that JDK, nor JNI libraries, nor debug files."""

    def __init__(self, jdk):
        super().__init__()
        hidden = [jdk.home, Path("/usr/lib/debug"), BUILD / "programs"]
        mounts = [f"mount -t tmpfs none {shlex.quote(str(it))}" for it in hidden if it.exists()]
        self.prefix = namespaces.after("; ".join(mounts))

    def command(self, *arguments):
        return [*self.prefix, *super().command(*arguments)]


def without_platform_values(record):
    """A capture has the C variables of the program's libraries, not of the C library or the JDK."""
    is_platform = re.match(
        r"lib(c\.|pthread|j9|jvm|java|jli|omr|nio|net|jcl)|java$", record.get("module", "")
    )
    return without_c_values(record) if is_platform else record


def answer(product, command, target, *arguments):
    result = product.run(command, target, "--json", *arguments, expect=ANY)
    text = result.stdout.replace(f"jvmscope stack {target} ", "jvmscope stack TARGET ")
    text = re.sub(r'"cpu_seconds":[\d.]+,', "", text)  # which each pause adds to
    text = text and json.dumps(
        json.loads(text, object_hook=without_platform_values), separators=",:"
    )
    return result.returncode, text.replace("},{", "},\n{").splitlines()


def assert_same(jvmscope, original, reader, copy, *commands):
    for command, *arguments in commands:
        expected = answer(jvmscope, command, original, *arguments)
        assert answer(reader, command, copy, *arguments) == expected, (command, arguments)


def frame_commands(stack, wanted):
    """`frame` on one frame at each place in the code, in the threads that are wanted."""
    places = {}
    for thread in filter(wanted, stack["threads"]):
        for frame in thread["frames"]:
            choice = ("--thread", thread.get("tid") or thread["name"], "--frame", frame["index"])
            places.setdefault((frame.get("pc"), frame_name(frame), frame.get("bci")), choice)
    return [("frame", *choice) for choice in places.values()]


WHOLE_TARGET = [("stack", "--locals", "--all"), ("locks",), ("crash",), ("jit",)]


@usually_on("8", "17", "openj9")
def test_same_answers_as_the_core(jvmscope, launch, capture, jdk):
    core = launch(jdk, "Nested", 2, jni=["nested"], mode="baseline").core()
    copy, reader = capture(core), Elsewhere(jdk)
    stack = reader.json("stack", copy, "--locals")
    depths = [
        locals_of(frame)["depth"]["value"]
        for frame in thread_named(stack, "nested")["frames"]
        if frame_name(frame) == "Nested.callBack"
    ]
    assert depths == ["0", "1", "2"]
    frames = frame_commands(stack, lambda thread: thread["name"] == "nested")
    assert_same(jvmscope, core, reader, copy, *WHOLE_TARGET, *frames)
    expected, info = (
        product.json("info", target, "--flags", "--properties")
        for product, target in ((jvmscope, core), (reader, copy))
    )
    for key in "vm", "pid", "collector", "command_line", "flags", "properties":
        assert info[key] == expected[key]
    assert [module["path"] for module in info["modules"]] == [
        module["path"] for module in expected["modules"]
    ]


@pytest.mark.full
@pytest.mark.parametrize(
    "jdk, source",
    [
        jdk_param(DEBIAN, "gcore"),
        jdk_param(jdks.BY_NAME["25"], "live"),
        jdk_param(jdks.OPENJ9, "agent"),
    ],
)
def test_every_frame_of_a_real_program(jvmscope, launch, capture, jdk, source):
    jvm = launch(jdk, "Database", class_path=f"{programs.classes('Database')}:{DERBY}")
    if source == "live":
        os.kill(jvm.pid, signal.SIGSTOP)
        wait_for(lambda: set(jvm.thread_states().values()) == {"T"}, "the JVM to stop")
    target = jvm.target(source)
    copy, reader = capture(target), Elsewhere(jdk)
    assert copy.stat().st_size < 32 << 20
    frames = frame_commands(reader.json("stack", copy, expect=ANY), lambda thread: True)
    commands = [it for it in WHOLE_TARGET if (source, it) != ("live", ("crash",))]
    assert_same(jvmscope, target, reader, copy, *commands, *frames)


@pytest.mark.jdks("17")
def test_container(jvmscope, launch, capture, jdk):
    jvm = namespaces.start_contained(launch, jdk)
    copy, reader = capture(jvm.pid), Elsewhere(jdk)
    worker = reader.thread(copy, "worker")
    shipped.check_java(worker, jvm)
    assert shipped.library_frames(worker) == shipped.with_lines(jvm)
    assert worker["inner_tid"] == int(jvm.facts["tid"]) != worker["tid"]
    assert reader.json("info", copy)["inner_pid"] == 1


@pytest.mark.parametrize("kind", ["huge", "embedded"])
def test_unusual_symbol_tables(launch, capture, tmp_path, kind):
    script = {
        "huge": """seq -f "--add-symbol unused_%0250g=.text:0x10000000,local" 40000 > names
                   objcopy --strip-debug @names "$0" lib.so""",
        "embedded": """objcopy --only-keep-debug "$0" mini; strip --strip-debug mini; xz mini
                       objcopy --strip-all --add-section .gnu_debugdata=mini.xz "$0" lib.so""",
    }[kind]
    subprocess.run(["sh", "-ec", script, shipped.library()], cwd=tmp_path, check=True)
    copy = capture(shipped.start(launch, DEBIAN, tmp_path / "lib.so").pid)
    (tmp_path / "lib.so").unlink()
    worker = Elsewhere(DEBIAN).thread(copy, "worker")
    names = [frame_name(frame) for frame in worker["frames"] if frame.get("module") == "lib.so"]
    assert names == ["call_java", "Java_Shipped_relay"]
    assert b"unused_000" not in copy.read_bytes()


@usually_on("25")
def test_compiled_values_of_a_live_jvm(jvmscope, launch, capture, jdk, full):
    jvm = launch(jdk, "Values", 7, 2, mode="optimized")
    jvmscope.run("stack", jvm.pid)  # on AArch64 a first stop changes the call's number, in x8
    copy, reader = capture(jvm.pid), Elsewhere(jdk)
    for name in "worker-0", "worker-1":
        thread = reader.thread(copy, name)
        assert thread == jvmscope.thread(jvm.pid, name)
        values = locals_of(frame_named(thread, "Values.probe"))
        assert f"Integer:{values['i']['value']}" == jvm.facts[f"{name}.arg4"]
    frames = frame_commands(reader.json("stack", copy), lambda thread: thread["name"] == "worker-0")
    assert_same(jvmscope, jvm.pid, reader, copy, *(frames if full else frames[-8:]))
    assert reader.json("crash", copy)["kind"] == "none"
    jvm.ask()


def check_locks(jvmscope, jvm, capture, reader):
    copy = capture(jvm.pid)
    assert reader.json("locks", copy)["deadlocks"]
    assert_same(jvmscope, jvm.pid, reader, copy, ("locks",))


@usually_on("11", "openj9")
def test_locks(jvmscope, launch, capture, jdk):
    jvm = launch(jdk, "Locking", "calm", "deadlocks", mode="baseline")
    check_locks(jvmscope, jvm, capture, Elsewhere(jdk))


@pytest.mark.full
@pytest.mark.parametrize("jdk, flags", lock_params(since=25))
def test_collectors_and_locking_modes(jvmscope, launch, capture, jdk, flags):
    jvm = launch(jdk, "Locking", "calm", "deadlocks", mode="interpreted", flags=flags)
    check_locks(jvmscope, jvm, capture, Elsewhere(jdk))


@pytest.mark.jdks("21")
def test_virtual_threads(jvmscope, launch, capture, jdk):
    core = launch(jdk, "Virtuals", mode="baseline").core()
    copy, reader = capture(core), Elsewhere(jdk)
    assert any(thread["virtual"] for thread in reader.json("stack", copy, "--all")["threads"])
    assert_same(jvmscope, core, reader, copy, *WHOLE_TARGET)


@pytest.mark.kernel_core
@pytest.mark.parametrize(
    "jdk, how",
    [
        *(jdk_param(jdk, "fault", full=jdk.name != "21") for jdk in jdks.ALL),
        jdk_param(DEBIAN, "assert", suffix="-assert", full=True),
        jdk_param(DEBIAN, "fatal", suffix="-fatal", full=True),
    ],
)
def test_crash(jvmscope, launch, capture, jdk, how):
    flags = [] if jdk.is_hotspot else ["-Xdump:none", "-Xdump:system:events=gpf+abort,file=core"]
    jvm = launch(jdk, "Crasher", how, jni=["crasher"], flags=flags)
    jvm.resume()
    core = jvm.crash_core()
    copy, reader = capture(core), Elsewhere(jdk)
    assert_same(jvmscope, core, reader, copy, *WHOLE_TARGET)
    if how == "fault":
        crash = reader.json("crash", copy)
        line = (PROGRAMS / "crasher.c").read_text().splitlines()
        assert (crash["signal"], crash["fault_address"]) == ("SIGSEGV", "0x1234")
        assert "the faulting line" in line[crash["thread"]["frames"][0]["line"] - 1]


def holding_frame(jvmscope, target):
    return frame_named(jvmscope.thread(target, "holder"), "Reaching.hold")["index"]


def known_links(link):
    """Checks each link's values as far as there are any, and counts the links that have all."""
    for count in range(150):
        fields = {field["name"]: field for field in link.get("fields", [])}
        truth = {"number": str(1_000_001 + count), "label": f'"link {count + 1}"'}
        for name, field in fields.items():
            assert field["status"] == "unreadable" or field["value"] == truth.get(
                name, field["value"]
            )
        if not fields or any(field["status"] == "unreadable" for field in fields.values()):
            return count
        link = fields["next"]
    return 150


@usually_on("17", "openj9")
def test_what_is_left_out_is_unreadable(jvmscope, launch, capture, jdk):
    pid = launch(jdk, "Reaching", mode="interpreted").pid
    frame = (*FRAME, holding_frame(jvmscope, pid))
    for depth, options in (3, ()), (1, ("--depth", 1)), (40, ("--depth", 40)):
        copy = capture(pid, *options)
        assert jvmscope.json("info", copy)["capture"]["depth"] == depth
        jvmscope.run("print", copy, "chain", *frame, "--depth", depth)
        chain = jvmscope.json("print", copy, "chain", *frame, "--depth", 150, expect=PARTIAL)
        assert depth <= known_links(chain) < depth + 10
        assert "--depth" in chain["warnings"][0]
    numbers = jvmscope.json("print", copy, "numbers", *frame, "--limit", 20_000, expect=PARTIAL)
    for index, element in enumerate(numbers["elements"]):
        assert element.get("value", "unreadable") in (str(index + 1), element["status"])
    assert numbers["elements"][4095]["value"] == "4096"
    assert numbers["elements"][-1]["status"] == "unreadable"


def test_many_objects_lower_the_usual_depth(jvmscope, launch, capture, tmp_path):
    pid = launch(DEBIAN, "Reaching", "wide", mode="interpreted").pid
    usual = jvmscope.json("capture", pid, "-o", tmp_path / "capture")
    assert usual["depth"] == 1
    assert "whole to depth 1, not 3" in usual["warnings"][0]
    frame = (*FRAME, holding_frame(jvmscope, pid))
    deep = capture(pid, "--depth", 3)
    assert jvmscope.json("print", deep, "tree[199][199][0]", *frame)["value"] == "39999"


@usually_on("17", "openj9")
def test_heap(jvmscope, launch, capture, tmp_path, jdk):
    check_heap(jvmscope, launch(jdk, "Reaching", mode="interpreted"), capture, tmp_path)


@pytest.mark.full
@pytest.mark.parametrize(
    "jdk, flags",
    [
        *(param for param in collector_params() if param.values[0].name == "25"),
        jdk_param(jdks.OPENJ9, ["-Xgcpolicy:balanced"], suffix="-balanced"),
        jdk_param(jdks.OPENJ9, ["-Xshareclasses:cacheDir=cache", "-Xscmx64m"], suffix="-shared"),
    ],
)
def test_heap_of_each_collector(jvmscope, launch, capture, tmp_path, jdk, flags):
    check_heap(
        jvmscope, launch(jdk, "Reaching", mode="interpreted", flags=flags), capture, tmp_path
    )


def check_heap(jvmscope, jvm, capture, directory):
    jdk = jvm.jdk
    live, reader = capture(jvm.pid, "--heap"), Elsewhere(jdk)
    core = jvm.core()
    copy = capture(core, "--heap")
    frame = (*FRAME, holding_frame(jvmscope, core))
    for target in live, copy:
        assert reader.json("print", target, "Reaching$Aside.last.label")["value"] == '"link 150"'
        assert reader.json("print", target, "numbers[99999]", *frame)["value"] == "100000"
    assert_same(
        jvmscope, core, reader, copy, ("print", "chain", *frame, "--depth", 150), ("histo",)
    )
    counts = {row["class"]: row["count"] for row in reader.json("histo", live)["classes"]}
    assert counts["Reaching$Link"] == 150
    dumps = []
    for product, target in (jvmscope, core), (reader, copy):
        # One core, so that the objects come in one order.
        path = directory / f"capture{len(dumps)}.hprof"
        one_core = {min(os.sched_getaffinity(0))}
        product.run(
            "hprof", target, "-o", path, preexec_fn=partial(os.sched_setaffinity, 0, one_core)
        )
        dumps.append(hashlib.sha256(path.read_bytes()[HPROF_HEADER_SIZE:]).hexdigest())
    assert dumps[0] == dumps[1]


@pytest.fixture(scope="module")
def sleeper(module_launch):
    return module_launch(DEBIAN, "Sleeper", mode="interpreted")


@pytest.fixture(scope="module")
def kept(jvmscope, sleeper, tmp_path_factory):
    path = tmp_path_factory.mktemp("kept") / "sleeper.capture"
    jvmscope.run("capture", sleeper.pid, "-o", path)
    return path


def argument(jvmscope, target, **options):
    frame = frame_named(jvmscope.thread(target, "worker", **options), "Sleeper.work")
    return locals_of(frame)["n"]["value"]


def test_hiding_hides(launch):
    core = launch(DEBIAN, "Sleeper").core()
    modules = Elsewhere(DEBIAN).json("info", core, expect=ANY)["modules"]
    assert not any(module["found"] for module in modules if "/jvm/" in module["path"])


def test_capture_of_a_capture(jvmscope, capture, kept):
    again = capture(kept)
    frames = frame_commands(jvmscope.json("stack", kept), lambda thread: thread["name"] == "worker")
    assert_same(jvmscope, kept, jvmscope, again, *WHOLE_TARGET, *frames[:4])
    refusal = jvmscope.run("capture", kept, "-o", again, "--force", "--heap", expect=NO_ANSWER)
    assert "has no heap" in refusal.stderr
    deeper = jvmscope.json("capture", kept, "-o", again, "--force", "--depth", 9, expect=PARTIAL)
    assert deeper["depth"] == 3


def test_answers_that_need_more_say_so(jvmscope, kept):
    assert "--heap" in jvmscope.run("histo", kept, expect=NO_ANSWER).stderr
    assert "--heap" in jvmscope.run("jit", kept, "Sleeper.work", expect=PARTIAL).stderr
    assert "--heap" in jvmscope.run("disasm", kept, "Sleeper.work", expect=NO_ANSWER).stderr
    unkept = jvmscope.run("disasm", kept, "JVM_Halt", expect=PARTIAL)
    assert "cannot be read" in unkept.stderr


def test_what_is_left_out_is_not_said_to_be_something_else(jvmscope, sleeper, kept):
    for command in ("jit",), ("disasm", "--bytecode"):
        result = jvmscope.run(*command, kept, "java.lang.String.toString", expect=NO_ANSWER)
        assert re.search("String.toString is left out of this capture.*--heap", result.stderr)
    far = "java.util.concurrent.ConcurrentHashMap.serialPersistentFields"
    address = jvmscope.json("print", sleeper.pid, far)["address"]
    assert jvmscope.json("whatis", sleeper.pid, address)["kind"] == "object"
    assert "left out" in jvmscope.json("whatis", kept, address, expect=PARTIAL)["warnings"][0]
    assert jvmscope.json("whatis", kept, "0x10")["description"] == "not mapped"
    # The margins may happen to hold a class's fields, its statics, both or neither.
    for name, size in (("Byte", 8), ("Short", 16), ("Integer", 32), ("Long", 64)):
        result = jvmscope.run("print", kept, f"java.lang.{name}.SIZE", expect=(NO_ANSWER, *ANY))
        assert "--heap" in result.stderr if result.returncode else result.stdout == f"{size}\n"


def test_other_tools_read_it(sleeper, kept):
    def output(*command):
        result = subprocess.run(command, capture_output=True, text=True, check=True)
        return result.stdout + result.stderr

    headers = output("readelf", "--file-header", "--segments", kept)
    assert "CORE (Core file)" in headers
    assert not re.search("Warning|Error", headers)
    gdb = ["gdb", "-nx", "-batch", "-iex=set debuginfod enabled off", "-iex=set auto-load off"]
    text = output(*gdb, "-ex=thread apply all bt 8", DEBIAN.tool("java"), kept)
    assert "JVM_Sleep" in text
    assert "malformed" not in text
    assert f"LWP {sleeper.pid})" in text


@pytest.mark.release
def test_plug_in_reads_it(jvmscope, kept):
    arguments = ["-nx", "-batch", "-ex=thread apply all bt"]
    text = jvmscope.run("gdb", *arguments, DEBIAN.tool("java"), kept, env={"PATH": os.defpath})
    assert re.search(r"Sleeper\.work \(n=42\)", text.stdout)


def test_file_is_private_and_never_replaced_unasked(jvmscope, sleeper, tmp_path):
    path = tmp_path / "capture"
    path.write_text("mine")
    assert "--force" in jvmscope.run("capture", sleeper.pid, "-o", path, expect=NO_ANSWER).stderr
    assert path.read_text() == "mine"
    report = jvmscope.json("capture", sleeper.pid, "-o", path, "--force", umask=0)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert (report["bytes"], report["format_version"]) == (path.stat().st_size, 1)
    assert report["bytes"] < 32 << 20
    assert argument(jvmscope, path) == "42"
    assert "-o FILE" in jvmscope.run("capture", sleeper.pid, expect=USAGE).stderr


@pytest.mark.parametrize("options", [(), ("--heap",)])
def test_failed_write_leaves_nothing(jvmscope, sleeper, tmp_path, options):
    limited = ["sh", "-c", 'ulimit -c 0; ulimit -f 2000; exec "$@"', "sh"]
    command = jvmscope.command("capture", sleeper.pid, "-o", tmp_path / "capture", *options)
    result = subprocess.run([*limited, *command], capture_output=True, text=True, check=False)
    assert (result.returncode, list(tmp_path.iterdir())) == (NO_ANSWER, [])
    assert "ulimit -f" in result.stderr
    assert "t" not in sleeper.thread_states().values()


def changed(kept, tmp_path, change):
    contents = bytearray(kept.read_bytes())
    change(contents)
    (tmp_path / "changed").write_bytes(contents)
    return tmp_path / "changed"


def test_newer_format_is_refused(jvmscope, kept, tmp_path):
    def raise_version(contents):
        struct.pack_into("<I", contents, contents.index(b"JVMSCOPE\0") + 12, 3)

    result = jvmscope.run("stack", changed(kept, tmp_path, raise_version), expect=NO_ANSWER)
    assert "format version 3" in result.stderr
    assert "newer jvmscope" in result.stderr


def segments(contents):
    """(type, offset, address, size) of each, read as docs/internals/captures.md describes."""
    (table,), (count,) = (
        struct.unpack_from("<Q", contents, 32),
        struct.unpack_from("<H", contents, 56),
    )
    return [struct.unpack_from("<I4xQQ8xQ", contents, table + 56 * n) for n in range(count)]


def notes(contents, segment):
    _, at, _, size = segment
    end = at + size
    while at < end:
        owner_size, size, kind = struct.unpack_from("<III", contents, at)
        start = at + 12 + (owner_size + 3) // 4 * 4
        if contents[at + 12 : at + 12 + owner_size] == b"JVMSCOPE\0":
            yield kind - 0x4A530000, contents[start : start + size]
        at = start + (size + 3) // 4 * 4


def test_format_is_as_documented(jvmscope, sleeper, kept):
    """Users keep captures. If this has to change, they may no longer open."""
    contents = kept.read_bytes()
    process, libraries, *memory = segments(contents)
    (first, header), *others = notes(contents, process)
    assert (first, *struct.unpack_from("<IIiiQ8xQ", header)) == (1, 1, 2, sleeper.pid, 0, 3, 0)
    assert header[40:].split(b"\0")[1].decode() == " ".join(sleeper.process.args)
    threads = {note[40:].split(b"\0")[0]: note for kind, note in others if kind == 2}
    tid = jvmscope.thread(kept, "worker")["tid"]
    assert struct.unpack_from("<5iI", threads[b"worker"]) == (tid, tid, 0, 0, 0, 1)
    libjvm = min(
        struct.unpack_from("<4Q", note)
        for kind, note in others
        if kind == 3 and note[32:].endswith(b"/libjvm.so\0")
    )
    assert libjvm[2:] == (0, 4)
    assert [contents[at : at + 4] for _, at, start, _ in memory if start == libjvm[0]] == [
        b"\x7fELF"
    ]
    tables = {
        (kind, *struct.unpack_from("<Q", note)): note for kind, note in notes(contents, libraries)
    }
    for kind, name in (4, b"JVM_Sleep"), (5, b"_ZN7VMError3_idE"):
        table = tables[kind, libjvm[0]]
        flags, count = struct.unpack_from("<QQ", table, 8)
        offset = table[24 + 24 * count :].index(name + b"\0")
        assert flags == 1
        assert offset in (
            row[0] for row in struct.iter_unpack("<I20x", table[24 : 24 + 24 * count])
        )


def test_damaged_capture_gives_no_crash(jvmscope, kept, tmp_path, full):
    process, libraries, *_ = segments(kept.read_bytes())
    spans = [(0, process[1]), (process[1], 400), process[1::2], (libraries[1], 4000)]
    for seed in range(60 if full else 8):

        def damage(contents, choose=random.Random(seed)):  # noqa: B008
            start, size = choose.choice(spans)
            for _ in range(choose.choice([1, 4, 60])):
                contents[start + choose.randrange(size)] = choose.choice([0, 1, 0x80, 0xFF])

        path = changed(kept, tmp_path, damage)
        jvmscope.run("stack", path, "--locals", expect=(NO_ANSWER, *ANY))
        jvmscope.run("capture", path, "-o", tmp_path / "again", "--force", expect=(NO_ANSWER, *ANY))


def test_truncated_capture_keeps_what_it_can(jvmscope, kept, tmp_path):
    def cut(contents):
        del contents[-1000:]

    path = changed(kept, tmp_path, cut)
    assert argument(jvmscope, path, expect=ANY) == "42"
    assert "truncated: the last 1000 " in jvmscope.run("stack", path, expect=ANY).stderr
