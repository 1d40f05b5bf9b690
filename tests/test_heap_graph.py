"""retained, paths and objects, against what the program knows of its own objects."""

import os
import re
import resource
import subprocess

import pytest

from support import heaps, jdks, programs
from support.heap_layouts import params
from support.params import jdk_params
from support.product import frame_named, locals_of

QUICK = {
    "8-parallel-usual",
    "17-g1-usual",
    "25-g1-compact",
    "25-z-generational-usual",
    "openj9-gencon-usual",
    "openj9-balanced-wide",
}
BALLAST = 3 << 20
ORDER = "Leaks$Order"


class Oracle:
    """An object retains what is no longer reachable without it."""

    def __init__(self, facts):
        lines = [line.split() for line in facts["objects"].splitlines()]
        self.classes = [line[0] for line in lines]
        self.sizes = [int(line[1]) for line in lines]
        self.targets = [[int(target) for target in line[2:]] for line in lines]
        self.roots = [int(root) for root in facts["roots"].split()]
        self.distances = self.search()
        self.retained = {n: self.distances.keys() - self.search(n) for n in self.distances}

    def search(self, without=None):
        distances = {root: 1 for root in self.roots if root != without}
        queue = list(distances)
        for node in queue:
            for target in self.targets[node]:
                if target != without and target not in distances:
                    distances[target] = distances[node] + 1
                    queue.append(target)
        return distances

    def tree(self, node):
        below = self.retained[node] - {node}
        children = below - {n for other in below for n in self.retained[other] if n != other}
        total = sum(self.sizes[n] for n in self.retained[node])
        own = (self.classes[node], self.sizes[node], len(self.retained[node]), total)
        return (*own, sorted(map(self.tree, children)))


def our_tree(holder):
    def node(item):
        return (item["class"], item["bytes"], item["retained_count"], item["retained_bytes"], [])

    def in_order(tree):
        return (*tree[:-1], sorted(map(in_order, tree[-1])))

    above = [node(holder)]
    for part in holder["parts"]:
        above[part["depth"] :] = [node(part)]
        above[-2][-1].append(above[-1])
    return in_order(above[0])


def field(value, name):
    return next(member["value"] for member in value["fields"] if member["name"] == name)


@pytest.mark.parametrize("jdk, flags", params(quick=QUICK))
def test_random_graph_against_a_naive_oracle(jvmscope, launch, jdk, flags):
    seed = sum("".join([jdk.name, *flags]).encode())
    jvm = heaps.launch_as_agent(launch, jdk, "Graphs", seed, flags=flags)
    oracle = Oracle(jvm.facts)
    assert len(oracle.distances) > 50
    for source in ("live", "core"):
        target = jvm.target(source)
        answer = jvmscope.json("retained", target, "Graphs.top", "--depth", 999, "--limit", 999)
        assert our_tree(answer["holders"][0]) == oracle.tree(0)
        assert BALLAST < answer["soft_bytes"] < 2 * BALLAST

    nodes = jvmscope.json(
        "objects", target, "Graphs$Node", "--reachable", "--depth", 1, "--limit", 999
    )["objects"]
    addresses = {int(field(node, "id")): node["address"] for node in nodes}
    assert addresses.keys() == {n for n in oracle.distances if oracle.classes[n] == "Graphs$Node"}
    farthest = max(addresses, key=oracle.distances.get)
    paths = jvmscope.json("paths", target, addresses[farthest], "--limit", 99)["paths"]
    lengths = [
        sum(1 + step.get("repeats", 0) + step.get("omitted", 0) for step in path["steps"])
        for path in paths
    ]
    around = oracle.search(without=farthest)
    assert lengths == sorted(around[n] + 1 for n in around if farthest in oracle.targets[n])


@pytest.fixture(scope="module", params=jdk_params("17", "openj9"))
def shop(request, module_launch):
    return module_launch(request.param, "Leaks", "shop").core()


def vias(steps):
    return [steps[0]["root"]["description"], *(step["via"] for step in steps[1:])]


def test_holders_are_where_a_programmer_would_look(jvmscope, shop):
    answer = jvmscope.json("retained", shop)
    holders = {holder["name"]: holder for holder in answer["holders"][:3]}
    orders, archive = holders["static Leaks.shop.orders"], holders["static Leaks.shop.archive"]
    assert (orders["class"], archive["class"]) == ("java.util.HashMap", "java.util.ArrayList")
    assert vias(orders["path"]) == ["static Leaks.shop", "orders"]
    assert {held["class"]: held["count"] for held in orders["holds"]}[ORDER] == 5000
    assert sum(held["bytes"] for held in orders["holds"]) == orders["retained_bytes"]
    assert archive["retained_count"] == 2 + 2 * 3000
    assert holders["static Leaks.head"]["retained_count"] == 200_000
    assert sum(h["retained_bytes"] for h in answer["holders"]) <= answer["reachable_bytes"]
    assert "static Leaks.shop.orders" in jvmscope.run("retained", shop, "--depth", 2).stdout


def test_paths_fold_collections_and_lists(jvmscope, shop):
    merged = jvmscope.json("paths", shop, "--class", ORDER)
    assert merged["reachable_count"] == 8000
    orders, archive = merged["paths"]
    assert (orders["count"], archive["count"]) == (5000, 3000)
    assert vias(archive["steps"]) == ["static Leaks.shop", "archive", "[0]"]
    *_, key = vias(orders["steps"])
    assert len(orders["steps"]) == 3 and key.startswith('["order')

    [links] = jvmscope.json("paths", shop, "--class", "Leaks$Link")["paths"]
    assert links["count"] == 200_000
    [path] = jvmscope.json("paths", shop, "Leaks.head" + ".next" * 30)["paths"]
    assert vias(path["steps"]) == ["static Leaks.head", "next"]
    assert path["steps"][1]["repeats"] == 29
    assert "next (30 times)" in jvmscope.run("paths", shop, "Leaks.head" + ".next" * 30).stdout


def test_an_instance_keeps_its_loader_and_namesakes_are_told_apart(jvmscope, shop):
    [path] = jvmscope.json("paths", shop, "--class", "Leaks$Plugin")["paths"]
    assert path["count"] == 12
    root = "static java.sql.DriverManager.registeredDrivers"
    assert vias(path["steps"]) == [root, "[0]", "driver", "<class>", "classLoader"]
    plugins = jvmscope.json("objects", shop, "Leaks$Plugin")["objects"]
    loaders = {f"Leaks$Plugin@{plugin['address']}" for plugin in plugins}
    drivers = jvmscope.json("objects", shop, "Leaks$Driver")["objects"]
    rows = jvmscope.json("histo", shop, "--match", "Leaks$Driver")["classes"]
    assert {item["loader"] for item in drivers} == {row["loader"] for row in rows} == loaders
    assert len(loaders) == 12 and "loader" not in plugins[0]


def test_objects(jvmscope, shop):
    answer = jvmscope.json("objects", shop, ORDER, "--limit", 3, "--depth", 1)
    assert (answer["count"], len(answer["objects"])) == (8000, 3)
    assert field(answer["objects"][0], "text").startswith("[B@")
    [row] = jvmscope.json("histo", shop, "--match", "byte[]", "--limit", 1)["classes"]
    arrays = jvmscope.json("objects", shop, "byte[]", "--limit", 1)
    assert (row["class"], row["count"], row["bytes"]) == ("[B", arrays["count"], arrays["bytes"])
    assert "of which 3 shown" in jvmscope.run("objects", shop, ORDER, "--limit", 3).stdout


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["objects", "Order"], "try Leaks$Order"),
        (["paths", "--class", "no.Such[]"], "no class named no.Such[]"),
        (["paths", "Leaks.CHAIN"], "give an object"),
        (["retained", "0x10"], "0x10"),
    ],
)
def test_what_is_no_object_is_refused(jvmscope, shop, arguments, message):
    assert message in jvmscope.run(arguments[0], shop, *arguments[1:], expect=1).stderr


def test_roots_and_garbage(jvmscope, launch):
    jvm = heaps.launch_as_agent(launch, jdks.DEBIAN, "Graphs", 1, flags=["-Xint", "-Xms160m"])
    core = jvm.core()
    held = locals_of(frame_named(jvmscope.thread(core, "holder"), "Graphs.hold"))["held"]
    first = jvmscope.json("paths", core, held["address"])["paths"][0]["steps"][0]["root"]
    assert first == {"kind": "frame", "description": 'local held in Graphs.hold of thread "holder"'}
    for weak in ("Graphs.weakly.referent", "Graphs.softly.referent"):
        assert jvmscope.json("paths", core, weak)["paths"] == []
        assert "holds nothing" in jvmscope.run("retained", core, weak).stdout


@pytest.mark.full
def test_graph_goes_to_a_file_when_memory_is_short(jvmscope, launch, tmp_path):
    jvm = launch(jdks.DEBIAN, "Crowd", 5_000_000, flags=["-Xmx400m"])
    jvm.wait_idle()
    command = jvmscope.command("retained", jvm.pid, "--limit", 1)

    def run(directory):
        return subprocess.run(
            command,
            capture_output=True,
            text=True,
            check=False,
            env={**os.environ, "TMPDIR": str(directory)},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (200 << 20, 200 << 20)),
        )

    spilt, refused = run(tmp_path), run(tmp_path / "absent")
    assert spilt.returncode == 0, spilt.stderr
    assert "objects: static Crowd.BOOKS" in spilt.stdout
    assert not list(tmp_path.iterdir())
    assert refused.returncode == 1 and "the heap's graph needs" in refused.stderr


@pytest.mark.full
def test_sizes_in_a_real_program_agree_with_visualvm(jvmscope, launch, tmp_path):
    """Its classes have other sizes and no holders, and it lets some weak references share."""
    classes = f"{programs.classes('Database')}:/usr/share/java/derby.jar"
    jvm = launch(jdks.DEBIAN, "Database", class_path=classes)
    jvm.tool("jcmd", "GC.run")
    core = jvm.core()
    jvmscope.run("hprof", core, "-o", tmp_path / "dump")
    command = heaps.visualvm_command("BiggestRetainers", tmp_path / "dump", 200, "naive")
    agreed = 0
    for line in subprocess.check_output(command, text=True).splitlines():
        address, theirs, naive = line.split()
        answer = jvmscope.json("retained", core, address, "--limit", 9999, "--depth", 0)
        [holder] = answer["holders"]
        # A dump lacks the primitive fields that the VM adds to these.
        held = " ".join(row["class"] for row in holder["holds"]) + " "
        if not re.search(r"java\.lang\.(Class|Module|invoke\.\S+) |Loader", held):
            assert holder["retained_bytes"] == int(naive), holder["name"]
            agreed += theirs == naive
    assert agreed > 120
