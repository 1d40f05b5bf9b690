"""Enough unmounted threads that `stack` reads them in several batches."""

import re

import pytest

from support.product import NO_ANSWER, frame_name, locals_of

THREADS = 2000
DEPTH = 3
NAMES = [f"request-{n}" for n in range(THREADS)]

pytestmark = pytest.mark.jdks(since=21)


def start(launch, jdk):
    jvm = launch(jdk, "Multitude", THREADS, mode="interpreted", flags=["-Xmx128m"])
    jvm.wait_idle()
    return jvm


def check_json(stack):
    threads = stack["threads"]
    assert [it["name"] for it in threads if it["virtual"]] == NAMES
    kinds = "".join("v" if it["virtual"] else "j" if it["java"] else "n" for it in threads)
    assert re.fullmatch("j+v+n+", kinds)
    for number, thread in enumerate(it for it in threads if it["virtual"]):
        assert (thread["state"], thread["complete"]) == ("WAITING", True)
        frames = [locals_of(it) for it in thread["frames"] if frame_name(it) == "Multitude.handle"]
        assert [(it["number"]["value"], it["depth"]["value"]) for it in frames] == [
            (str(number), str(depth + 1)) for depth in range(DEPTH)
        ]


def test_each_thread_has_its_own_values(jvmscope, launch, jdk, source):
    target = start(launch, jdk).target(source)
    check_json(jvmscope.json("stack", target, "--all", "--locals"))

    def text(*options):
        return jvmscope.run("stack", target, "--all", "--locals", *options).stdout

    stacks = text().removesuffix("\n").split("\n\n")
    assert all(len(re.findall('^"', it, re.MULTILINE)) == 1 and it[0] == '"' for it in stacks)
    virtual = [it for it in stacks if it.startswith('"request-')]
    assert [it.split('"')[1] for it in virtual] == NAMES
    for number, stack in enumerate(virtual):
        assert stack.count(f" number = {number}\n") >= DEPTH

    assert text("--thread", "request-*") == "\n\n".join(virtual) + "\n"
    assert text("--thread", "request-*7") == "\n\n".join(virtual[7::10]) + "\n"
    assert text("--thread", NAMES[-1]) == virtual[-1] + "\n"
    chosen = jvmscope.json("stack", target, "--all", "--thread", "request-1?")["threads"]
    assert [it["name"] for it in chosen] == NAMES[10:20]
    refusal = jvmscope.run("stack", target, "--all", "--thread", "request-", expect=NO_ANSWER)
    assert "no thread matches" in refusal.stderr
