import pytest

from support.jdks import DEBIAN
from support.params import jdk_params
from support.product import frame_named, locals_of


@pytest.fixture(scope="module", params=jdk_params())
def jvm(request, module_launch):
    # Without compression, an object's second word is the address of its class.
    flags = ["-XX:-UseCompressedClassPointers"] if request.param.is_hotspot else []
    return module_launch(
        request.param, "Addresses", mode="baseline", jni=["addresses"], flags=flags
    )


@pytest.fixture
def whatis(jvmscope, jvm):
    return lambda address, offset=0: jvmscope.json(
        "whatis", jvm.pid, hex(int(address, 16) + offset)
    )


def test_objects(whatis, jvm):
    marker = whatis(jvm.facts["marker"])
    assert (marker["kind"], marker["class"]) == ("object", "Addresses$Marker")
    assert whatis(jvm.facts["text"])["description"].endswith('= "some text"')
    inside = whatis(jvm.facts["numbers"], 2000)
    assert (inside["kind"], inside["class"]) == ("object", "[I")
    assert inside["start"] == jvm.facts["numbers"]


def test_field(jvmscope, whatis, jvm):
    location = jvmscope.json("print", jvm.pid, "Addresses.marker.second")["location"]
    expected = f"field second of object Addresses$Marker@{jvm.facts['marker']}"
    assert whatis(location)["description"] == expected


def test_class_and_method(whatis, jvm):
    method = whatis(jvm.facts["method"])
    assert (method["kind"], method["class"], method["method"]) == ("method", "Addresses", "work")
    if jvm.jdk.is_hotspot:
        record = whatis(jvm.facts["second word"])
        assert (record["kind"], record["class"]) == ("class", "Addresses$Marker")


def test_code_and_stub(jvmscope, whatis, jvm):
    thread = jvmscope.thread(jvm.pid, "worker")
    code = whatis(frame_named(thread, "Addresses.work")["pc"])
    assert (code["kind"], code["class"], code["method"]) == ("code", "Addresses", "work")
    if jvm.jdk.is_hotspot:
        assert whatis(frame_named(thread, "Harness.pause")["pc"])["kind"] == "stub"


def test_stack(jvmscope, whatis, jvm):
    thread = jvmscope.thread(jvm.pid, "native")
    slot = whatis(jvm.facts["variable"])
    assert (slot["kind"], slot["thread"]) == ("stack", "native")
    assert slot["frame"] == frame_named(thread, "Java_Addresses_withVariable")["index"]
    assert slot["description"].endswith("Java_Addresses_withVariable")

    variable = locals_of(frame_named(thread, "Addresses.inside"))["variable"]
    local = whatis(variable["location"])
    assert local["description"].endswith("Addresses.inside(long): local variable")


def test_native_symbol(whatis, jvm):
    function = whatis(jvm.facts["function"], 1)
    assert (function["kind"], function["module"]) == ("native", "libaddresses.so")
    assert function["description"].startswith("Java_Addresses_withVariable+0x1 in libaddresses.so")
    assert "addresses.c:" in function["description"]


@pytest.mark.parametrize("address", ["0x0", "0x8", "0xffffffffffffffff"])
def test_nothing(whatis, address):
    answer = whatis(address)
    assert (answer["kind"], answer["description"]) == ("unknown", "not mapped")


def test_compressed_reference_in_a_core(jvmscope, launch):
    flags = ["-XX:HeapBaseMinAddress=8g", "-XX:+UseSerialGC"]
    jvm = launch(DEBIAN, "Addresses", jni=["addresses"], flags=flags)
    compressed = hex(int(jvm.facts["marker"], 16) >> 3)
    text = jvmscope.run("whatis", jvm.core(), compressed).stdout
    marker = f"object Addresses$Marker@{jvm.facts['marker']}"
    assert text == f"{compressed}: if an encoded reference, {marker}\n"
