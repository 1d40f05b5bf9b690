"""`jvmscope dap`, as an editor drives it."""

import base64
import os
import random
import re
import shutil
import struct
import subprocess
import zipfile
from pathlib import Path

import pytest

from support.dap import Client, framed, line_of, values
from support.editor import run_node
from support.jdks import DEBIAN
from support.jvm import PATIENCE_SECONDS
from support.paths import BUILD, CACHE, PROGRAMS
from support.product import NO_ANSWER, WHOLE


@pytest.fixture
def connect(jvmscope):
    clients = []
    yield lambda *arguments: clients.append(Client(jvmscope, *arguments)) or clients[-1]
    assert [client.close() for client in clients] == [WHOLE] * len(clients)


def crashed(launch, jdk):
    jvm = launch(jdk, "Browsed", "crash", mode="interpreted", jni=["crasher"])
    jvm.resume()
    return str(jvm.crash_core())


@pytest.fixture(scope="module")
def crash(module_launch):
    return crashed(module_launch, DEBIAN)


@pytest.fixture(scope="module")
def idle(module_launch):
    return module_launch(DEBIAN, "Browsed", mode="interpreted")


@pytest.fixture
def client(connect, idle):
    client = connect()
    client.start("attach", pid=idle.pid)
    return client


@pytest.mark.kernel_core
@pytest.mark.jdks("17")
def test_opens_at_the_fault(connect, launch, jdk):
    crash = crashed(launch, jdk)
    client = connect("--source-path", PROGRAMS)
    stopped = client.start(core=crash)
    assert (stopped["reason"], stopped["description"]) == ("exception", "SIGSEGV")
    assert "0x1234" in client.ask("exceptionInfo", threadId=stopped["threadId"])["description"]
    frames = client.ask("stackTrace", threadId=stopped["threadId"])["stackFrames"]
    top, java = frames[0], client.frame("worker", "Browsed.handle")
    assert (top["name"], top["line"]) == ("store", line_of("crasher.c", "the faulting line"))
    assert top["source"]["path"] == str(PROGRAMS / "crasher.c")
    assert java["source"]["path"] == str(PROGRAMS / "Browsed.java")
    assert java["line"] == line_of("Browsed.java", "the calling line")
    place = jdk.cpu.first_argument
    assert int(client.scope(top, "Registers")[place]["value"], 16) == 0x1234
    evaluated = client.ask("evaluate", expression=f"${place}", frameId=top["id"])
    assert int(evaluated["result"], 16) == 0x1234
    assert "cannot run" in client.refusal("continue", threadId=stopped["threadId"])

    pc = top["instructionPointerReference"]
    code = client.ask("disassemble", memoryReference=pc, instructionOffset=-50, instructionCount=99)
    rows = code["instructions"]
    addresses = [int(row["address"], 16) for row in rows if "presentationHint" not in row]
    assert addresses == sorted(set(addresses))
    assert {row["address"] for row in rows if "presentationHint" in row} == {"-1"}
    assert (len(rows), rows[50]["address"], rows[0]["presentationHint"]) == (99, pc, "invalid")
    assert re.match(jdk.cpu.store_through_first_argument, rows[50]["instruction"])
    expected = bytes.fromhex(rows[50]["instructionBytes"])
    memory = client.ask("readMemory", memoryReference=pc, count=len(expected))
    assert base64.b64decode(memory["data"]) == expected

    whole = connect(crash)
    whole.start(handlerFrames=True, unmountedThreads=True)
    assert [frame["name"] for frame in whole.frames("worker")].index("store") > 0


@pytest.mark.kernel_core
@pytest.mark.parametrize("name", ["coreFile", "coreDumpPath", "target"])
def test_names_for_a_core(connect, crash, name):
    assert connect().start(**{name: crash})["reason"] == "exception"


@pytest.mark.parametrize("name, kind", [("pid", str), ("processId", int), ("target", int)])
def test_names_for_a_process(connect, idle, name, kind):
    assert connect().start("attach", **{name: kind(idle.pid)})["reason"] == "pause"


def test_snapshot_is_of_one_moment(connect, launch, jdk):
    jvm = launch(jdk, "Browsed", mode="optimized", inline=False)
    client = connect()
    stopped = client.start("attach", pid=jvm.pid)
    jvm.ask()  # It runs, changes the order and moves it, before anything has been looked at.
    frame = client.frame("worker", "Browsed.handle")
    assert "[compiled " in frame["name"]
    order = client.scope(frame, "Locals")["order"]
    fields = client.variables(order)
    assert (fields["version"]["value"], fields["customer"]["value"]) == ("0", '"Zoë"')
    assert values(client.variables(fields["squares"], start=24_999)) == {"[24999]": "624950001"}

    client.ask("continue", threadId=stopped["threadId"])
    assert "pause" in client.refusal("scopes", frameId=frame["id"])
    client.ask("pause", threadId=stopped["threadId"])
    client.event("stopped")
    jvm.process.kill()
    jvm.process.wait()
    assert client.ask("evaluate", expression="Browsed.ORDER.customer")["result"] == '"customer 1"'
    assert client.frame("worker", "Browsed.handle")["line"] == frame["line"]
    assert "earlier" in client.refusal("variables", variablesReference=order["variablesReference"])


def test_snapshot_over_its_limit_is_refused(connect, idle):
    client = connect()
    assert "take a core" in client.refusal("attach", pid=idle.pid, maxSnapshotMegabytes=1)
    assert "t" not in idle.thread_states().values()
    assert client.start("attach", pid=idle.pid)["allThreadsStopped"]


def test_pages_of_a_stack(client, jvmscope, idle):
    expected = jvmscope.thread(idle.pid, "worker")
    rows = []
    while page := client.frames("worker", startFrame=len(rows), levels=20):
        assert len(page) <= 20
        rows += page
    assert client.ask("stackTrace", threadId=expected["tid"], levels=1)["totalFrames"] == len(rows)
    assert sum(row["name"].startswith("Browsed.descend(") for row in rows) == 101
    for row, frame in zip(rows, expected["frames"], strict=True):
        if frame["kind"] == "interpreted":
            assert row["name"].startswith(f"{frame['class']}.{frame['method']}(")
        else:
            assert row.get("instructionPointerReference") == frame.get("pc")


def test_interpreted_frame_has_its_bytecode(connect, launch, jdk):
    client = connect()
    client.start("attach", pid=launch(jdk, "Browsed", mode="interpreted").pid)
    reference = client.frame("worker", "Browsed.handle")["instructionPointerReference"]
    asked = {"memoryReference": reference, "instructionOffset": -50, "instructionCount": 100}
    rows = client.ask("disassemble", **asked)["instructions"]
    texts = [row["instruction"] for row in rows if row["address"] != "-1"]
    assert [text for text in texts if text.startswith("=>")] == [rows[50]["instruction"]]
    assert rows[50]["address"] == reference
    assert re.match(r"=> 6: invokeinterface.*Runnable\.run", rows[50]["instruction"])
    assert texts[0].startswith("0: aload_0")
    assert texts[-1].split()[1] == "return"
    following = client.ask("disassemble", memoryReference=rows[51]["address"], instructionCount=1)
    assert following["instructions"] == [rows[51]]
    client.ask("pause")
    assert "earlier" in client.refusal("disassemble", **asked)


def deadlocked(launch, jdk):
    return launch(jdk, "Stuck", "classes", jni=["stuck"], mode="interpreted")


@pytest.mark.jdks("17", "openj9")
def test_opens_at_a_deadlock(connect, launch, jdk):
    client = connect("--source-path", PROGRAMS)
    stopped = client.start("attach", pid=deadlocked(launch, jdk).pid, threadStates=True)
    assert (stopped["reason"], stopped["description"]) == ("exception", "deadlock")
    names = {thread["id"]: thread["name"] for thread in client.ask("threads")["threads"]}
    assert re.match(r"user-(base|sub): [A-Z]+, waits for .*Stuck\$", names[stopped["threadId"]])
    details = client.ask("exceptionInfo", threadId=stopped["threadId"])["description"]
    console = "".join(event["body"]["output"] for event in client.events)
    assert details in console
    assert all(word in details for word in ("Deadlock", "user-base", "user-sub", "Stuck$Sub"))
    bystander = next(number for number, name in names.items() if name.startswith("main: "))
    assert "no part" in client.refusal("exceptionInfo", threadId=bystander)


def test_healthy_jvm_opens_on_its_own_source(connect, idle):
    client = connect("--source-path", PROGRAMS)
    stopped = client.start("attach", pid=idle.pid, threadStates=True)
    assert (stopped["reason"], stopped["description"]) == ("pause", "Snapshot")
    names = {thread["id"]: thread["name"] for thread in client.ask("threads")["threads"]}
    assert names[stopped["threadId"]].startswith("main: RUNNABLE")
    assert any(name.startswith("worker: TIMED_WAITING") for name in names.values())
    frames = client.ask("stackTrace", threadId=stopped["threadId"])["stackFrames"]
    sources = [frame["source"] for frame in frames if "source" in frame]
    opened = next(source for source in sources if "presentationHint" not in source)
    assert "path" in opened or opened["origin"] == "src.zip"
    for source in sources:
        assert "path" in source or client.ask("source", source=source)["content"]


def test_native_method_says_what_it_is(client):
    source = client.frame("worker", "java.lang.Thread.sleep(")["source"]
    assert source["name"] == "Native Method"
    assert "sleep(long) is a native method" in client.ask("source", source=source)["content"]


@pytest.mark.kernel_core
def test_notes_cite_the_numbers_that_frames_show(connect, crash):
    client = connect()
    client.start(core=crash, frameNumbers=True)
    frames = {frame["name"].split()[0]: frame for frame in client.frames("worker")}
    frame = next(frame for frame in frames.values() if " Browsed.handle(" in frame["name"])
    slots = client.scope(frame, "Stack slots")
    address = next(address for address, slot in slots.items() if "quantity" in slot["value"])
    note = client.ask("evaluate", expression=address)["result"]
    assert frames[re.search(r"frame (#\d+)", note)[1]] is frame


def test_map_has_rows_of_keys_and_lookup(connect, launch, jdk):
    client = connect()
    client.start("attach", pid=launch(jdk, "Browsed", mode="interpreted").pid)
    owner = "systemProperties" if jdk.name == "openj9" else "props"
    rows = client.variables(client.ask("evaluate", expression=f"java.lang.System.{owner}"))
    said = subprocess.run([jdk.tool("java"), "-version"], capture_output=True, check=True).stderr
    row = rows['"java.version"']
    assert f" version {row['value']}" in said.decode()
    assert row["evaluateName"] == f'java.lang.System.{owner}["java.version"]'
    assert client.ask("evaluate", expression=row["evaluateName"])["result"] == row["value"]
    assert "defaults" in client.variables(rows["(fields)"])


def test_objects_and_arrays(client):
    frame = client.frame("worker", "Browsed.handle")
    local = client.scope(frame, "Locals")
    assert (local["quantity"]["value"], local["note"]["value"]) == ("42", '"rush"')
    assert values(client.scope(frame, "Monitors")) == {"locked #1": local["order"]["value"]}
    body = client.ask("variables", variablesReference=local["order"]["variablesReference"])
    ids = [field for field in body["variables"] if field["name"] == "id"]
    assert sorted(field["value"] for field in ids) == ["1", "2"]
    assert not any("evaluateName" in field for field in ids)
    fields = client.variables(client.variables(local["order"])["self"])
    assert (fields["boxed"]["value"], fields["boxed"]["variablesReference"]) == ("1234", 0)

    squares = fields["squares"]
    assert squares["indexedVariables"] == 25_000
    page = client.variables(squares, filter="indexed", start=20_000, count=3)
    assert values(page) == {f"[{i}]": str(i * i) for i in range(20_000, 20_003)}
    assert client.variables(squares, filter="named") == {}
    assert client.variables(squares, start=25_000) == {}
    assert client.variables(squares)["..."]["value"] == "15000 more elements"
    again = client.ask("evaluate", expression=page["[20001]"]["evaluateName"], frameId=frame["id"])
    assert again["result"] == page["[20001]"]["value"]
    assert "no field 'absent'" in client.refusal("evaluate", expression="Browsed.ORDER.absent")
    sp = client.scope(frame, "Registers")["rsp"]["memoryReference"]
    assert "worker" in client.ask("evaluate", expression=f" {sp} ")["result"]


@pytest.mark.parametrize("count", [12, 13, 14])
def test_memory(client, count):
    array = client.ask("evaluate", expression="Browsed.ORDER.squares")["memoryReference"]
    body = client.ask("readMemory", memoryReference=array, offset=16 + 4 * 1000, count=count)
    expected = struct.pack("<4i", *(i * i for i in range(1000, 1004)))[:count]
    assert body["data"] == base64.b64encode(expected).decode()
    nothing = client.ask("readMemory", memoryReference="0x10", count=count)
    assert (nothing["data"], nothing["unreadableBytes"]) == ("", count)


def test_snapshot_has_the_pages_of_files_that_were_never_touched(client, idle):
    maps = Path(f"/proc/{idle.pid}/maps").read_text().splitlines()
    line = next(line for line in maps if line.endswith("/lib/modules"))
    offset = 50_000_000
    start = f"0x{line.partition('-')[0]}"
    body = client.ask("readMemory", memoryReference=start, offset=offset, count=10_000)
    with (DEBIAN.home / "lib/modules").open("rb") as file:
        assert base64.b64decode(body["data"]) == os.pread(file.fileno(), 10_000, offset)


@pytest.mark.jdks("8", "25")
def test_source_from_the_jdk(connect, launch, jdk):
    client = connect()
    client.start("attach", pid=launch(jdk, "Sleeper").pid)
    frame = client.frame("worker", "java.lang.Thread.run(")
    reference = frame["source"]["sourceReference"]
    text = client.ask("source", sourceReference=reference)["content"]
    assert "run" in text.splitlines()[frame["line"] - 1]
    with zipfile.ZipFile(next(jdk.home.glob("**/src.zip"))) as archive:
        name = next(name for name in archive.namelist() if name.endswith("java/lang/Thread.java"))
        assert text == archive.read(name).decode()
    assert client.frame("worker", "java.lang.Thread.run(")["source"] == frame["source"]


def test_source_paths(connect, idle, tmp_path):
    (tmp_path / "broken.zip").write_bytes(b"PK no archive")
    with zipfile.ZipFile(tmp_path / "sources.jar", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("Browsed.java", b"caf\xe9")
    thread = tmp_path / 'a "tree"/src/main/java/java/lang/Thread.java'
    thread.parent.mkdir(parents=True)
    thread.write_text("class Thread {}")
    client = connect()
    paths = [str(tmp_path / name) for name in ("broken.zip", "sources.jar", 'a "tree"')]
    client.start("attach", pid=idle.pid, sourcePaths=paths)
    assert client.frame("worker", "java.lang.Thread.run(")["source"]["path"] == str(thread)
    source = client.frame("worker", "Browsed.handle")["source"]
    assert client.ask("source", source=source)["content"] == r"caf\xe9"
    absent = client.frame("worker", "Harness.pause")["source"]
    assert "sourcePaths" in client.ask("source", source=absent)["content"]
    assert "sourcePaths" in client.refusal("source", sourceReference=0)
    assert any("broken.zip" in event["body"]["output"] for event in client.events)


def test_advertises_only_what_it_does(connect):
    client = connect()
    capabilities = client.ask("initialize")
    assert [each["filter"] for each in capabilities.pop("exceptionBreakpointFilters")] == ["thrown"]
    assert capabilities == dict.fromkeys(
        [
            "supportsConfigurationDoneRequest",
            "supportsDelayedStackTraceLoading",
            "supportsEvaluateForHovers",
            "supportsExceptionInfoRequest",
            "supportsDisassembleRequest",
            "supportsReadMemoryRequest",
            "supportsFunctionBreakpoints",
            "supportsConditionalBreakpoints",
            "supportsExceptionFilterOptions",
        ],
        True,
    )
    (answer,) = client.ask("setBreakpoints", breakpoints=[{"line": 1}])["breakpoints"]
    assert not answer["verified"]
    assert "does not support" in client.refusal("writeMemory")
    assert "launch or attach" in client.refusal("stackTrace", threadId=1)
    assert "nothing to open" in client.refusal("launch")
    assert "/no/such/core" in client.refusal("launch", core="/no/such/core")
    assert "only one" in client.refusal("launch", core="a", target="b")
    client.ask("disconnect")
    assert client.process.wait(PATIENCE_SECONDS) == WHOLE


BAD_MESSAGES = {
    "not JSON": (framed(b"{nonsense"), "not a JSON object"),
    "empty": (framed(b""), "not a JSON object"),
    "not UTF-8": (framed(b'{"a": "\xff"}'), "not a JSON object"),
    "deep": (framed(b"[" * 100_000), "not a JSON object"),
    "no request": (framed(b"[1]"), "no request"),
    "arguments": (framed(b'{"seq":1,"type":"request","command":"next","arguments":3}'), "object"),
    "oversized": (framed(b" " * 2_000_000), "too large"),
    "no length": (b"Content-Type: x\r\n\r\n{}", "header"),
    "negative length": (b"Content-Length: -2\r\n\r\n{}", "header"),
    "endless header": (b"x" * 50_000, "header"),
}


@pytest.mark.parametrize("name", BAD_MESSAGES)
def test_bad_message_gets_an_error_and_the_next_an_answer(connect, name):
    client = connect()
    data, complaint = BAD_MESSAGES[name]
    client.write(data)
    response = client.response()
    assert not response["success"]
    assert complaint in response["message"]
    assert client.ask("threads") == {"threads": []}


@pytest.mark.parametrize("length", ["10", "9" * 30])
def test_input_that_ends_early(jvmscope, length):
    result = jvmscope.run("dap", input=f"Content-Length: {length}\r\n\r\n{{", expect=NO_ANSWER)
    assert '"success":false' in result.stdout


def test_any_arguments_get_an_answer(client):
    commands = {
        "stackTrace": ["threadId", "startFrame", "levels"],
        "scopes": ["frameId"],
        "variables": ["variablesReference", "start", "count", "filter"],
        "evaluate": ["expression", "frameId"],
        "source": ["sourceReference", "source"],
        "exceptionInfo": ["threadId"],
        "readMemory": ["memoryReference", "offset", "count"],
        "disassemble": ["memoryReference", "offset", "instructionOffset", "instructionCount"],
    }
    top = client.frames("worker")[0]
    choices = [None, -1, 0, 1, 5, 130, 2**31 - 1, -(2**63), 1.5, "", "$", [], {}, True]
    choices += ["0xffffffffffffffff", top["instructionPointerReference"], "Browsed.ORDER.squares"]
    generator = random.Random(5)
    outcomes = set()
    for _ in range(1500):
        command, names = generator.choice(list(commands.items()))
        response = client.send(command, **{name: generator.choice(choices) for name in names})
        assert response["success"] or response["message"]
        outcomes.add(response["success"])
    assert outcomes == {True, False}


@pytest.mark.kernel_core
def test_public_client_library(jvmscope, crash):
    run_node(
        "client.js",
        jvmscope=jvmscope.path,
        core=crash,
        sources=PROGRAMS,
        line=line_of("Browsed.java", "the calling line"),
    )


def use_editor(jvmscope, home, **settings):
    server, chromium = CACHE / "code-server/bin/code-server", shutil.which("chromium")
    if not server.exists() or not chromium:
        pytest.skip("needs code-server and chromium: install micromamba, run ./dev test --full")
    run_node(
        "browser.js",
        server.with_name("node"),
        jvmscope=jvmscope.path,
        vsix=jvmscope.path.parents[1] / "share/jvmscope/jvmscope.vsix",
        server=server,
        chromium=chromium,
        home=home,
        screenshot=BUILD / "vscode.png",
        **settings,
    )


@pytest.mark.full
def test_f5_in_a_browser(jvmscope, tmp_path):
    workspace = tmp_path / "walk"
    workspace.mkdir()
    shutil.copy(PROGRAMS / "Walk.java", workspace)
    shutil.copy(PROGRAMS / "walk.c", workspace)
    headers = [f"-I{DEBIAN.home}/include", f"-I{DEBIAN.home}/include/linux"]
    compile_c = ["cc", "-g", "-shared", "-fPIC", *headers, "walk.c", "-o", "libwalk.so"]
    for command in compile_c, [DEBIAN.tool("javac"), "-g", "Walk.java"]:
        subprocess.run(command, cwd=workspace, check=True)
    arguments = "-Djava.library.path=.", "-cp", ".", "Walk", "1"
    jvmscope.run("init", workspace, "--java", DEBIAN.tool("java"), "--", *arguments)
    use_editor(jvmscope, tmp_path, workspace=workspace, line=line_of("Walk.java", "// descend"))


@pytest.mark.full
@pytest.mark.kernel_core
def test_extension_in_a_browser(jvmscope, crash, idle, launch, tmp_path):
    workspace = tmp_path / "orders"
    workspace.mkdir()
    shutil.copy(PROGRAMS / "Browsed.java", workspace)
    shutil.copy(PROGRAMS / "crasher.c", workspace)
    shutil.copy(PROGRAMS / "Stuck.java", workspace)
    (workspace / "broken.c").write_text("#error not finished\n")
    # A loaded editor can miss the output of a task that ends at once.
    jvmscope.run("init", workspace, "--build", "cc -c broken.c || (sleep 5; false)")
    use_editor(
        jvmscope,
        tmp_path,
        workspace=workspace,
        core=crash,
        pid=idle.pid,
        deadlocked=deadlocked(launch, DEBIAN).pid,
    )
