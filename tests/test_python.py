"""The Python package, as the build lays it out."""

import ctypes
import importlib
import re
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.jdks import DEBIAN
from support.paths import PROGRAMS, ROOT
from support.scripts import check_documented_script, documented_script

pytestmark = [pytest.mark.release, pytest.mark.filterwarnings("error")]

INCLUDE = ROOT / "include"


@pytest.fixture(scope="module")
def packages(jvmscope):
    return jvmscope.path.parents[1] / "share/jvmscope/python"


@pytest.fixture(scope="module")
def api(packages):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(packages)
        return importlib.import_module("jvmscope")


@pytest.fixture(scope="module")
def scripted(module_launch):
    return module_launch(DEBIAN, "Scripted", mode="interpreted")


@pytest.fixture
def jvm(api, scripted):
    with api.open(scripted.pid) as opened:
        yield opened


def frame_of(jvm, method):
    return next(frame for frame in jvm.thread("worker").frames if frame.method == method)


def test_structs_and_constants_are_the_headers(api):
    claims = []
    for name, item in vars(api._abi).items():
        if isinstance(item, int):
            claims.append(f"JVMSCOPE_{name.replace('FLAG_', 'FRAME_')} == {item}")
        elif isinstance(item, type) and issubclass(item, ctypes.Structure):
            c_name = "struct jvmscope" + re.sub("[A-Z]", lambda it: f"_{it[0].lower()}", name)
            whole = "==" if name == "Error" else ">="
            claims.append(f"sizeof({c_name}) {whole} {ctypes.sizeof(item)}")
            for member, _ in item._fields_:
                field = getattr(item, member)
                claims.append(f"offsetof({c_name}, {member}) == {field.offset}")
                claims.append(f"sizeof((({c_name} *)0)->{member}) == {field.size}")
    assert "offsetof(struct jvmscope_contents, truncated) == 32" in claims
    source = "#include <jvmscope/jvmscope.h>\n"
    source += "".join(f'_Static_assert({claim}, "{claim}");\n' for claim in claims)
    command = ["cc", "-fsyntax-only", "-I", INCLUDE, "-xc", "-"]
    subprocess.run(command, input=source, text=True, check=True)


def test_functions_are_the_headers(api):
    headers = "".join(path.read_text() for path in INCLUDE.glob("jvmscope/*.h"))
    headers = re.sub(r"(?s)/\*.*?\*/", "", headers)
    scalars = {
        "void": None,
        "bool": ctypes.c_bool,
        "int": ctypes.c_int,
        "enum": ctypes.c_int,
        "unsigned": ctypes.c_uint,
        "int64_t": ctypes.c_int64,
        **dict.fromkeys(["size_t", "uint64_t", "jvmscope_address"], ctypes.c_uint64),
    }

    def agrees(declared, text):
        if "*" not in text:
            return declared is scalars[text.split()[0]]
        if declared is ctypes.c_char_p:
            return text.startswith("const char *")
        if declared is ctypes.c_void_p:
            return not text.startswith("const char *")
        pointee = declared._type_
        if issubclass(pointee, ctypes.Structure):
            return f"jvmscope{pointee.__name__.lower()}*" in re.sub("[ _\n]", "", text)
        return agrees(pointee, text.removeprefix("const ").replace("*", ""))

    abi = api._abi
    fallible = {name: (*types, ctypes.POINTER(abi.Error)) for name, types in abi.FALLIBLE.items()}
    for name, types in (abi.ACCESSORS | fallible).items():
        found = re.search(rf"(?m)^(\w[\w ]*[ *]\n?)jvmscope_{name}\(([^)]*)\);", headers)
        texts = [found[1], *(it.strip() for it in found[2].split(",") if it != "void")]
        assert all(agrees(*pair) for pair in zip(types, texts, strict=True)), name


@pytest.mark.jdks("8", "25", "openj9")
def test_threads_frames_and_locals(api, launch, jdk):
    with api.open(launch(jdk, "Scripted", mode="interpreted").core()) as jvm:
        worker, frame = jvm.thread("worker"), frame_of(jvm, "handle")
        assert (worker.state, worker.incomplete, worker.is_java) == ("TIMED_WAITING", None, True)
        assert (worker.waits_for.kind, worker.object.name) == ("sleep", "worker")
        assert (frame.class_name, frame.kind) == ("Scripted", "interpreted")
        assert "pausing line" in (PROGRAMS / frame.file).read_text().splitlines()[frame.line - 1]
        order = frame.locals["order"]
        assert (frame.locals["quantity"], order.id, order.state) == (42, 7, "OPEN")
        assert order.lines == {"tea": 7, "milk": 2}
        assert frame.evaluate('order.lines["tea"]') == 7
        assert order == jvm.evaluate("Scripted.ORDERS")[0] != jvm.evaluate("Scripted.ORDERS")[-1]
        assert not any(finding.problem for finding in jvm.why().findings)


def test_plain_values(api, jvm):
    (tenth,) = struct.unpack("f", struct.pack("f", 0.1))
    plain = jvm.evaluate("Scripted.PLAIN")
    assert api.fields_of(plain) == {
        "flag": True,
        "letter": "'",
        "least": -(2**63),
        "tenth": tenth,
        "largest": (2 - 2**-23) * 2**127,
        "boxedTenth": tenth,
        "huge": -1.5e300,
        "infinite": float("-inf"),
        "nothing": None,
        "text": 'Zoë \\u0041 "\n\0\U0001f600\ud800',
        "longText": "ab" * 5000,
        "bytes": [0, -1, 127],
        "grid": [[1], [], None],
    }
    assert bytes(plain.bytes) == b"\0\xff\x7f"
    assert repr(plain) == f"<Scripted$Plain@{api.address_of(plain):#x}>"
    assert not hasattr(plain, "absent")
    with pytest.raises(api.NotFoundError, match="absent"):
        jvm.evaluate("Scripted.absent")


def test_collections(api, jvm, scripted):
    squares, mixed = jvm.evaluate("Scripted.SQUARES"), jvm.evaluate("Scripted.MIXED")
    assert (squares[-1], squares[255:258]) == (999**2, [255**2, 256**2, 257**2])
    assert list(squares) == [i * i for i in range(1000)]
    many = jvm.evaluate("Scripted.MANY")
    assert (len(many), many[99_990:]) == (100_010, [i % 7 == 0 for i in range(99_990, 100_010)])
    assert (jvm.evaluate("Scripted.EMPTY"), jvm.evaluate("Scripted.NONE")) == ({}, [])
    assert (mixed["PAID"], mixed[jvm.evaluate("Scripted.ORDERS[0]")]) == ("enum", "object")
    assert sorted(mixed.values()) == ["enum", "int", "long", "object"]
    assert mixed.get("OPEN") is None
    with pytest.raises(api.Error, match="2 keys"):
        mixed[1]
    failure = jvm.evaluate("Scripted.FAILURE")
    line = api.TraceLine("Scripted", "<clinit>", "Scripted.java", int(scripted.facts["line"]))
    assert (failure.detailMessage, api.trace_of(failure)) == ("late", [line])


def test_instances(api, jvm):
    orders = set(jvm.evaluate("Scripted.ORDERS"))
    assert set(jvm.objects("Scripted$Order", reachable=True)) == orders
    assert len(list(jvm.objects("Scripted$Order", limit=1))) == 1
    assert "ab" * 5000 in jvm.objects("java.lang.String")
    unread = jvm.objects("Scripted$Order")
    jvm.snapshot()
    with pytest.raises(api.StaleError):
        next(unread)


def test_value_that_is_not_known_passes_for_none(api, launch):
    with api.open(launch(DEBIAN, "Scripted", mode="optimized", inline=False).pid) as jvm:
        local = frame_of(jvm, "handle").locals
        assert (local["quantity"], local["dead"].status) == (42, "optimized-out")
        for use in bool, len, lambda it: it == "dead42", lambda it: it != 0, lambda it: it.value:
            with pytest.raises(api.UnknownValueError, match="optimized-out"):
                use(local["dead"])


def test_handles_of_an_earlier_moment(api, jvm, scripted):
    def uses():
        thread, frame = jvm.thread("worker"), frame_of(jvm, "handle")
        order, squares = frame.locals["order"], jvm.evaluate("Scripted.SQUARES")
        lines, orders = order.lines, jvm.evaluate("Scripted.ORDERS")
        found = [lambda: thread.name, lambda: frame.locals, lambda: order.id, lambda: squares[1]]
        found += [lambda: lines["tea"], lambda: list(lines), lambda: len(orders)]
        assert all(use() for use in found)
        return found

    def assert_stale(found):
        for use in found:
            with pytest.raises(api.StaleError):
                use()

    first, before = uses(), jvm.evaluate("Scripted.round")
    scripted.ask()
    assert jvm.evaluate("Scripted.round") == before
    with jvm.paused():
        assert_stale(first)
        second = uses()
        assert jvm.evaluate("Scripted.round") == before + 1
        with pytest.raises(api.Error, match="is paused"):
            jvm.snapshot()
    assert_stale(second)
    with pytest.raises(KeyboardInterrupt), jvm.paused():
        raise KeyboardInterrupt
    scripted.ask()
    assert jvm.evaluate("Scripted.round") == before + 2
    third = uses()
    with ThreadPoolExecutor() as pool, pytest.raises(api.Error, match="thread that opened"):
        pool.submit(third[0]).result()
    jvm.close()
    assert_stale([*third, jvm.threads])


def test_findings(api, launch):
    with api.open(str(launch(DEBIAN, "Stuck", "classes", jni=["stuck"]).pid)) as jvm:
        finding = jvm.why().findings[0]
        assert jvm.thread("user-base").waits_for.holder == "user-sub"
    assert (finding.id, finding.problem, finding.certain) == ("deadlock", True, True)
    assert set(finding.threads) == {"user-base", "user-sub"}


@pytest.mark.kernel_core
def test_native_frame(api, launch):
    crashing = launch(DEBIAN, "Browsed", "crash", mode="interpreted", jni=["crasher"])
    crashing.resume()
    with api.open(crashing.crash_core()) as jvm:
        frames = {frame.function: frame for frame in jvm.thread("worker").frames}
        assert (frames["store"].module, frames["store"].is_java) == ("libcrasher.so", False)
        assert 0x1234 in [int(value) for value in frames["store"].locals.values()]


def test_what_cannot_be_opened(api, tmp_path):
    with pytest.raises(api.NotFoundError, match="absent"):
        api.open(tmp_path / "absent")
    with pytest.raises(ValueError, match="no process id"):
        api.open(2**32 + 2**30)


def test_documented_script(packages, scripted):
    command = [sys.executable, "-c", documented_script(), str(scripted.pid)]
    output = subprocess.check_output(command, env={"PYTHONPATH": str(packages)}, text=True)
    check_documented_script(output)
