"""Damage of the kinds that the mutator has found to be slow or misread, at chosen fields."""

import pytest

from support import ddr
from support.params import jdk_params
from support.product import PARTIAL

pytestmark = pytest.mark.release


@pytest.fixture(scope="module", params=jdk_params("openj9"))
def core(request, jvmscope, module_launch):
    path = module_launch(request.param, "Frames", mode="optimized").core()
    with ddr.opened(jvmscope, path) as opened:
        opened.cpu_seconds = 2  # over ten times what each command takes
        yield opened


def test_list_of_classes_that_is_a_ring(jvmscope, core):
    address = core.class_of("java.lang.System.out")
    with core.with_field(address, "J9Class.nextClassInSegment", address):
        answer = jvmscope.json("jit", core.core, "java.io.PrintStream.flush", expect=PARTIAL)
    assert len(answer["methods"]) == 1


@pytest.mark.parametrize("name, value", [("end", 2**47), ("buckets", 8)])
def test_table_of_compiled_methods(core, name, value):
    path = ("J9JavaVM.jitConfig", "J9JITConfig.translationArtifacts", "J9AVLTree.rootNode")
    with core.with_field(core.follow(core.vm, *path) & ~3, f"J9JITHashTable.{name}", value):
        said = core.answer(["jit", core.core, "Frames.outer"])
    assert b"table of compiled methods is damaged" in said


def test_size_that_puts_every_object_inside_another(core):
    address = core.class_of("java.lang.System.lineSeparator")
    with core.with_field(address, "J9Class.totalInstanceSize", 2**20):
        said = core.answer(["capture", core.core, "-o", core.core.with_name("capture")])
    assert b"Wrote" in said


@pytest.mark.parametrize(
    "name, value, part",
    [
        ("compressedPointersShift", 64, "the shift of references"),
        ("contiguousIndexableHeaderSize", 2**20, "the size of an array's header"),
        ("discontiguousIndexableHeaderSize", 0, "the size of an array's header"),
    ],
)
def test_format_of_objects_that_no_vm_has(jvmscope, core, name, value, part):
    if f"J9JavaVM.{name}" not in core.entries:
        pytest.skip(f"this release has no {name}")
    with core.with_field(core.vm, f"J9JavaVM.{name}", value):
        stack = jvmscope.json("stack", core.core, "--locals", expect=PARTIAL)
        assert part.encode() in core.answer(["histo", core.core])
    assert part in " ".join(stack["warnings"])
    frames = [frame for thread in stack["threads"] for frame in thread["frames"]]
    assert any(frame.get("class") == "Frames" for frame in frames)
