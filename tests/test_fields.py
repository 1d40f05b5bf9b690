"""Fields are found wherever the VM packs them, in seeded random hierarchies of classes."""

import random

import pytest

from support import jdks, programs
from support.params import jdk_param

CLASSES = 200
# The VM adds fields of its own to most of these.
ROOTS = ["Object", "Object", "Thread", "ClassLoader", "java.util.concurrent.locks.ReentrantLock"]
# A value as Java prints it, and as a literal.
TYPES = {
    "byte": (lambda rng: str(rng.randint(-128, 127)), "(byte) {}"),
    "short": (lambda rng: str(rng.randint(-3000, 3000)), "(short) {}"),
    "int": (lambda rng: str(rng.randint(1, 10**9)), "{}"),
    "long": (lambda rng: str(rng.randint(1, 10**18)), "{}L"),
    "float": (lambda rng: f"{rng.randint(1, 999)}.5", "{}f"),
    "double": (lambda rng: f"{rng.randint(1, 9999)}.25", "{}"),
    "String": (lambda rng: f'"s{rng.randint(1, 9999)}"', "{}"),
}
EXTRAS = ["protected void finalize() { Harness.keep(); }", "synchronized void hold() {}"]
OPENJ9_LAYOUTS = ["-Xnocompressedrefs", "-Xlockword:mode=minimizeFootprint", "-Xgcpolicy:metronome"]


@pytest.fixture(scope="module")
def hierarchy(tmp_path_factory):
    """Its class path, and each class's instance fields, inherited ones too."""
    rng = random.Random(1)
    truth, lines = {}, []
    for number in range(CLASSES):
        base = rng.choice(list(truth) if truth and rng.random() < 0.65 else ROOTS)
        fields = truth[f"C{number}"] = dict(truth.get(base, {}))
        members = [extra for extra in EXTRAS if rng.random() < 0.2]
        for index in range(rng.choice([0, 1, 1, 2, 3, 6])):
            kind = rng.choice(list(TYPES))
            make, literal = TYPES[kind]
            name = f"f{number}_{index}"
            fields[name] = make(rng)
            members.append(f"{kind} {name} = {literal.format(fields[name])};")
        lines.append(f"class C{number} extends {base} {{ {' '.join(members)} }}")
    instances = ", ".join(f"new {name}()" for name in truth)
    lines.append(f"public class Packed {{ static Object[] all = {{{instances}}};")
    lines.append("public static void main(String[] args) { Harness.ready(); } }")
    directory = tmp_path_factory.mktemp("fields")
    (directory / "Packed.java").write_text("\n".join(lines))
    programs.javac([directory / "Packed.java"], directory)
    return directory, truth


@pytest.mark.parametrize(
    "jdk, flags",
    [jdk_param(jdk, []) for jdk in jdks.ALL]
    + [jdk_param(jdks.OPENJ9, [flag], suffix=flag) for flag in OPENJ9_LAYOUTS],
)
def test_every_field_has_its_value(jvmscope, launch, jdk, flags, hierarchy):
    class_path, truth = hierarchy
    jvm = launch(jdk, "Packed", class_path=class_path, flags=flags)
    array = jvmscope.json("print", jvm.pid, "Packed.all", "--depth", 2, "--limit", CLASSES)
    shown = {
        each["class"]: {
            field["name"]: field["value"]
            for field in each.get("fields", [])
            if field["name"] in truth[each["class"]]
        }
        for each in array["elements"]
    }
    assert shown == truth
