import re
import subprocess

import pytest

from support.jdks import DEBIAN


def test_vm_files_and_flags(jvmscope, launch, jdk):
    flags = ["-XX:+UseSerialGC", "-XX:MaxTenuringThreshold=7", "-XX:ErrorFile=e.log"]
    properties = ["-Dmarker=1", "-Djava.library.path=/mine"]
    jvm = launch(jdk, "Sleeper", flags=[*(flags if jdk.is_hotspot else []), *properties])
    for source in "live", "core":
        info = jvmscope.json("info", jvm.target(source), "--flags", "--properties")
        assert (info["live"], info["pid"]) == (source == "live", jvm.pid)
        assert info["vm"]["kind"] == jdk.vm
        assert " ".join(properties) in info["command_line"] and "Sleeper" in info["command_line"]
        assert info["command_line"].count("library.path") == 1
        assert info["properties"]["marker"] == "1"
        found = {module["path"].rpartition("/")[2]: module["found"] for module in info["modules"]}
        assert found["libjvm.so"] and found["java"]
        if jdk.is_hotspot:
            assert info["properties"]["java.vm.version"] in info["vm"]["version"]
            assert "serial" in info["collector"].lower()
            by_name = {flag["name"]: flag for flag in info["flags"]}
            assert by_name["MaxTenuringThreshold"]["value"] == "7"
            assert by_name["MaxTenuringThreshold"]["origin"] == "command line"
            assert by_name["ErrorFile"]["value"] == "e.log"
            assert by_name["UseG1GC"]["value"] == "false"


@pytest.mark.jdks(vm="hotspot")
def test_flags_equal_those_that_the_jvm_prints(jvmscope, launch, jdk):
    jvm = launch(jdk, "Sleeper", flags=["-XX:+PrintFlagsFinal"])
    rows = (re.match(r" *(bool|\w*int\w*|size_t) (\w+) +:?= (\S+)", line) for line in jvm.output)
    truth = {row[2]: row[3] for row in rows if row}
    ours = {it["name"]: it["value"] for it in jvmscope.json("info", jvm.pid, "--flags")["flags"]}
    assert len(truth) > 400
    assert {name: ours.get(name) for name in truth} == truth


def test_properties_are_those_that_java_sees(jvmscope, launch, jdk):
    jvm = launch(jdk, "Settings")
    assert jvmscope.json("info", jvm.pid, "--properties")["properties"] == jvm.facts


def test_properties_in_mid_resize(jvmscope, launch):
    flags = ["--add-opens=java.base/java.util=ALL-UNNAMED"]
    jvm = launch(DEBIAN, "Settings", "resize", flags=flags)
    bins = jvmscope.run("print", jvm.pid, "java.lang.System.props.map.table", "--limit", 999).stdout
    assert "$ForwardingNode@" in bins and "$Node@" in bins
    assert jvmscope.json("info", jvm.pid, "--properties")["properties"] == jvm.facts


def test_hostile_text_is_escaped(jvmscope, launch):
    jvm = launch(DEBIAN, "Settings", flags=["-Dbytes=\udcff\x1b]0;title\x07"])
    text = jvmscope.run("info", jvm.pid, "--properties").stdout
    assert r"-Dbytes=\xff\u001b]0;title\u0007" in text
    assert r"hostile\u001b[2J = 日\u202e\u009b\u007f" in text
    raw = subprocess.check_output(jvmscope.command("info", jvm.pid, "--json", "--properties"))
    assert re.fullmatch(rb"[ -~\n]*", raw)


def test_first_thread_has_the_programs_name(jvmscope, launch, source):
    jvm = launch(DEBIAN, "Sleeper")
    assert jvmscope.thread(jvm.target(source), "java")["tid"] == jvm.pid


@pytest.mark.jdks(vm="hotspot")
def test_the_vms_own_threads_have_the_names_that_jstack_gives(jvmscope, launch, jdk):
    jvm = launch(jdk, "Sleeper", flags=["-XX:+UseSerialGC"])
    rows = re.findall(r'^"(VM .*)" .* nid=(\w+)', jvm.tool("jstack"), re.MULTILINE)
    truth = {int(tid, 0): name for name, tid in rows}
    assert "VM Periodic Task Thread" in truth.values()
    for source in "live", "core":
        threads = jvmscope.json("stack", jvm.target(source))["threads"]
        assert {it["tid"]: it["name"] for it in threads if it["tid"] in truth} == truth
