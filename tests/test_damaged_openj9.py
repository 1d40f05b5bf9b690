"""Damage of the kinds that the mutator has found to be slow or misread, at chosen fields."""

import contextlib
import mmap
import struct

import pytest

from support.mutator import Mutator
from support.params import jdk_params
from support.product import PARTIAL

pytestmark = pytest.mark.release


class Core(Mutator):
    """Knows where OpenJ9's fields are, from the DDR blob among the JDK's files."""

    def field(self, wanted):
        blob = next(self.jdk.home.glob("**/j9ddr.dat")).read_bytes()
        types_size, _, count = struct.unpack_from("<III", blob, 8)

        def text(at):
            (length,) = struct.unpack_from("<H", blob, 20 + types_size + at)
            return blob[22 + types_size + at : 22 + types_size + at + length].decode()

        at = 20
        for _ in range(count):
            name, _, _, fields, constants = struct.unpack_from("<5I", blob, at)
            if wanted.startswith(f"{text(name)}."):
                for member, _, offset in struct.iter_unpack("<3I", blob[at + 20 :][: 12 * fields]):
                    if wanted.endswith(f".{text(member)}"):
                        return offset
            at += 20 + 12 * (fields + constants)
        raise LookupError(wanted)

    def follow(self, address, *fields):
        for name in fields:
            address = self.word(self.offset(address + self.field(name)))
        return address

    def with_field(self, address, name, value):
        return self.applied({self.offset(address + self.field(name)): value})

    def class_of(self, expression):
        address = int(self.product.json("print", self.core, expression)["address"], 16)
        return self.word(self.offset(address)) & 0xFFFFFF00

    @property
    def vm(self):
        ras = self.content.find(b"J9VMRAS\0\x55\xaa\x55\xaa")
        return self.word(ras + self.field("J9RAS.vm"))


@pytest.fixture(scope="module", params=jdk_params("openj9"))
def core(request, jvmscope, module_launch):
    path = module_launch(request.param, "Frames", mode="optimized").core()
    with contextlib.ExitStack() as stack:
        content = stack.enter_context(mmap.mmap(stack.enter_context(path.open("r+b")).fileno(), 0))
        opened = Core(jvmscope, path, content, "")
        opened.jdk = request.param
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
    with (
        core.with_field(address, "J9Class.totalInstanceSize", 2**20),
        core.with_field(core.vm, "J9JavaVM.contiguousIndexableHeaderSize", 2**20),
    ):
        said = core.answer(["capture", core.core, "-o", core.core.with_name("capture")])
    assert b"Wrote" in said
