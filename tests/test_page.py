"""`why --html` and `top --html`: what a page holds, and that a target's text stays text."""

import collections
import html.parser
import re
import shutil
import stat

import pytest

import test_redact
from support import jdks
from support.editor import run_node
from support.jdks import DEBIAN
from support.jvm import wait_for
from support.paths import BUILD
from support.product import NO_ANSWER, PARTIAL, USAGE, WHOLE
from test_causes import cxx_library, log_of

ANY = (WHOLE, PARTIAL)
HOSTILE = """"'></title></pre></style><script>alert(1)</script><a href=//x.invalid>&amp;%s%n"""
HOSTILE_CLASS = "<img src=x onerror=alert(1234)>"
LIMIT = 5_000_000
TAGS = """html meta link title style header h1 h2 h3 nav a main section article p br ul li pre i b
    bdi span code div small figure details summary input output script"""
ATTRIBUTES = """lang charset http-equiv content name rel href class id style title open type
    aria-label placeholder"""


class Page(html.parser.HTMLParser):
    """Fails on any markup that is not the page's own."""

    def __init__(self, path):
        super().__init__()
        self.path = path
        self.elements = []
        self.sections = collections.defaultdict(str)
        self.section = "head"
        self.feed(path.read_text())
        counts = collections.Counter(tag for tag, _ in self.elements)
        assert [counts[it] for it in ("script", "style", "title", "link")] == [1, 1, 1, 1]
        assert not re.search(r"url\(|@import", self.sections["head"].partition("@media print")[0])
        assert path.stat().st_size < LIMIT

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        assert tag in TAGS.split() and set(attributes) <= set(ATTRIBUTES.split()), (tag, attrs)
        assert re.fullmatch(r"#[\w-]+|data:,", attributes.get("href", "#none"))
        self.elements.append((tag, attributes))
        if tag in ("section", "script"):
            self.section = attributes.get("id", tag)
        self.sections[self.section] += "\n" * (tag in ("div", "small", "li", "p", "b", "h3"))

    def handle_data(self, data):
        self.sections[self.section] += data

    @property
    def order(self):
        return [it["id"] for tag, it in self.elements if tag == "section"]

    def flame(self, name):
        """The weight of all the boxes of that name."""
        titles = [it["title"] for tag, it in self.elements if tag == "b" and "title" in it]
        found = [re.fullmatch(rf"{re.escape(name)}: (\d+) of the .*", it) for it in titles]
        return sum(int(it[1]) for it in found if it)


def page_of(jvmscope, directory, *arguments, command="why", **options):
    path = directory / "page.html"
    jvmscope.run(command, *arguments, "--html", path, "--force", expect=ANY, **options)
    return Page(path)


def paged(launch, jdk=DEBIAN):
    flags = ["-Xmx32m", *(["-XX:+CrashOnOutOfMemoryError"] if jdk.is_hotspot else [])]
    jvm = launch(jdk, "Paged", HOSTILE, flags=flags)
    jvm.wait_idle()
    return jvm


def leaked(launch):
    jvm = paged(launch)
    jvm.resume()
    return jvm, jvm.crash_core()


def thrown(launch, directory, message="column <b>7</b>"):
    library = cxx_library(directory, f'throw std::runtime_error("{message}");')
    jvm = launch(DEBIAN, "Saboteur", library)
    jvm.resume()
    return jvm.crash_core()


def crashed(launch, directory, how="fault", jdk=DEBIAN):
    jvm = test_redact.start(launch, jdk, directory)
    jvm.resume(how)
    return jvm.crash_core(), log_of(jvm)


@pytest.mark.jdks("17", "25", "openj9")
def test_a_deadlock(jvmscope, launch, tmp_path, jdk, source):
    target = paged(launch, jdk).target(source)
    page = page_of(jvmscope, tmp_path, target)
    assert page.order[:3] == ["findings", "waits", "flame"]
    assert ("memory" in page.order) == (source != "live")
    finding = jvmscope.json("why", target)["findings"][0]
    for line in finding["summary"], *finding["evidence"], *finding["next"]:
        assert line in page.sections["findings"]

    lines = [it for it in page.sections["waits"].splitlines() if it.strip()][2:]
    boxes = [it for it in lines if not it.startswith(("BLOCKED in", "the first is in"))]
    ring = dict(zip(boxes[0:4:2], boxes[1:4:2], strict=True))
    assert "java.lang.Object@" in ring["left"] and HOSTILE_CLASS in ring[f"right {HOSTILE}"]
    assert boxes[4:7] == [f"right {HOSTILE}", ring["left"], "middle"]
    assert "StringBuilder@" in boxes[7] and boxes[8].startswith("7 threads: crowd-")

    assert page.flame("Paged.takeBoth") == 10 and page.flame(f"{HOSTILE_CLASS}.run") == 1
    assert all(f"crowd-{n}" in page.sections["threads"] for n in range(7))
    assert f"hostile = {HOSTILE}" in page.sections["vm"]


@pytest.mark.kernel_core
def test_a_leak(jvmscope, launch, tmp_path):
    _, core = leaked(launch)
    page = page_of(jvmscope, tmp_path, core)
    assert page.order[:4] == ["findings", "waits", "retained", "crash"]
    holder = jvmscope.json("retained", core, expect=ANY)["holders"][0]
    bar = f"{holder['name']}\n{holder['retained_bytes'] / 2**20:.1f} MB"
    assert bar in page.sections["retained"] and "key " in page.sections["retained"]
    parts = jvmscope.json("memory", core, expect=ANY)["parts"]
    heap = sum(it["resident_bytes"] for it in parts if it["kind"] == "java-heap")
    assert re.search(rf"java-heap( \(at least\))?\n{heap / 2**20:.1f} MB", page.sections["memory"])

    redacted = page_of(jvmscope, tmp_path, core, "--redact").sections
    assert "Paged.CACHE[" in redacted["retained"]
    assert "key " not in redacted["findings"] + redacted["retained"]


@pytest.mark.kernel_core
@pytest.mark.parametrize("how", ["fault", "fatal"])
def test_a_crash_has_values_unless_redacted(jvmscope, launch, tmp_path, how):
    core, log = crashed(launch, tmp_path, how)
    page = page_of(jvmscope, tmp_path, core)
    assert page.order[:3] == ["findings", "waits", "crash"]  # it has a deadlock too
    assert jvmscope.json("crash", core)["fingerprint"] in page.sections["crash"]
    shown = {"ARGUMENT", "PROPERTY", "FLAG", "REGISTER" if how == "fault" else "FATAL_MESSAGE"}
    assert shown <= set(test_redact.leaks(page.path))
    other = log if how == "fault" else core  # FatalError writes no log
    if other == log:
        page = page_of(jvmscope, tmp_path, log)
        assert page.order[:4] == ["findings", "crash", "threads", "vm"]
        assert "A core would show the other threads" in page.sections["findings"]
        assert "ARGUMENT" in test_redact.leaks(page.path)

    for targets in [core], [other], [core, other]:
        page = page_of(jvmscope, tmp_path, *targets, "--redact")
        assert test_redact.leaks(page.path) == []
        assert "Secrets." in page.path.read_text()
        answer = tmp_path / "answer"
        answer.write_text(jvmscope.run("why", *targets, "--redact", "--json", expect=ANY).stdout)
        assert test_redact.leaks(answer) == []


@pytest.mark.kernel_core
def test_redact_leaves_out_an_exceptions_message(jvmscope, launch, tmp_path):
    core = thrown(launch, tmp_path)
    assert (
        "runtime_error: column <b>7</b>" in page_of(jvmscope, tmp_path, core).sections["findings"]
    )
    page = page_of(jvmscope, tmp_path, core, "--redact")
    assert f"runtime_error: {test_redact.REMOVED}" in page.sections["findings"]
    assert "column " not in page.path.read_text()


def test_redact_leaves_out_the_fields_of_an_eliminated_lock(jvmscope, launch, tmp_path):
    jvm = launch(DEBIAN, "Unlocked", "31415926", mode="optimized")
    assert "secret = 31415926" in page_of(jvmscope, tmp_path, jvm.pid).sections["threads"]
    threads = page_of(jvmscope, tmp_path, jvm.pid, "--redact").sections["threads"]
    assert "eliminated: " in threads and "31415926" not in threads


def test_redact_leaves_out_peers(jvmscope, launch, tmp_path):
    jvm = paged(launch)
    peer = jvm.facts["peer"]
    wait_for(lambda: peer in page_of(jvmscope, tmp_path, jvm.pid).sections["threads"], "the read")
    assert peer not in page_of(jvmscope, tmp_path, jvm.pid, "--redact").path.read_text()


@pytest.mark.kernel_core
def test_several_targets(jvmscope, launch, tmp_path):
    core, log = crashed(launch, tmp_path)
    copy, junk = shutil.copy(log, tmp_path / "<b>.log"), tmp_path / "junk"
    junk.write_text("nothing")
    targets = core, log, copy, paged(launch).pid, junk
    page = page_of(jvmscope, tmp_path, *targets)
    groups = jvmscope.json("why", *targets, expect=PARTIAL)["groups"]
    assert page.order == ["groups", "left-out"]
    assert f"4 targets in {len(groups)} groups" in page.sections["head"]
    for group in groups:
        assert ", ".join(group["targets"]) in page.sections["groups"]
        assert group["findings"][0]["summary"] in page.sections["groups"]
    assert f"{junk} " in page.sections["left-out"]


def test_the_file_is_private_whole_and_replaces_none(jvmscope, launch, tmp_path):
    jvm, path = paged(launch), tmp_path / "page.html"
    result = jvmscope.run("why", jvm.pid, "--html", path)
    assert result.stdout == jvmscope.run("why", jvm.pid).stdout
    assert "which --redact leaves out" in result.stderr
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    first = path.read_bytes()
    for command in "why", "top":
        refusal = jvmscope.run(command, jvm.pid, "--html", path, expect=NO_ANSWER)
        assert "--force" in refusal.stderr and not refusal.stdout
        jvmscope.run(command, jvm.pid, "--html", "-", expect=USAGE)

    small = [shutil.which("prlimit"), "--fsize=4096", shutil.which("env"), "--ignore-signal=XFSZ"]
    failure = jvmscope.run("why", jvm.pid, "--html", path, "--force", under=small, expect=NO_ANSWER)
    assert "ulimit -f" in failure.stderr
    for targets in [path], [jvm.pid, path]:
        refusal = jvmscope.run("why", *targets, "--html", path, "--force", expect=NO_ANSWER)
        assert "is being read" in refusal.stderr
    jvmscope.run("why", path, "--html", tmp_path / "other.html", expect=NO_ANSWER)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == first


def test_top(jvmscope, launch, tmp_path):
    jvm, folded = launch(DEBIAN, "Spinning", "shares", 20, jni=["spinning"]), tmp_path / "folded"
    page = page_of(jvmscope, tmp_path, jvm.pid, "--seconds", 1, "--folded", folded, command="top")
    assert page.order[:2] == ["cpu", "flame"] and "shares" in page.sections["cpu"]
    stacks = [line.rpartition(" ") for line in folded.read_text().splitlines()]
    samples = sum(int(count) for stack, _, count in stacks if ";Spinning.large" in stack)
    assert page.flame("Spinning.large") == samples > 0


def scattered(jvmscope, launch, directory, count):
    jvm = launch(jdks.BY_NAME["21"], "Scattered", count, "<&>" * 40, flags=["-Xmx2g"])
    return page_of(jvmscope, directory, jvm.pid, timeout=300)


@pytest.mark.jdks("21")
def test_what_does_not_fit_is_counted(jvmscope, launch, tmp_path, jdk):
    page = scattered(jvmscope, launch, tmp_path, 2000)
    left_out, groups = re.search(r"(\d+) of the (\d+) groups", page.sections["left-out"]).groups()
    shown = sum(it.get("class") == "group" for _, it in page.elements)
    assert shown + int(left_out) == int(groups) > 2000
    assert "the narrowest boxes" in page.sections["left-out"]


def look_at(page, name, **settings):
    """Leaves screenshots in the build directory."""
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium: run ./dev test --full")
    run_node(
        "page.js",
        chromium=shutil.which("chromium"),
        page=page.path,
        screenshots=BUILD / f"page-{name}",
        **settings,
    )


@pytest.mark.full
def test_a_deadlock_in_a_browser(jvmscope, launch, tmp_path):
    page = page_of(jvmscope, tmp_path, paged(launch).pid)
    texts = ["Deadlock between", HOSTILE, HOSTILE_CLASS, "7 threads:"]
    look_at(page, "deadlock", texts=texts, filter="CROWD-5", match="9 right", zoom="Paged.takeBoth")


@pytest.mark.full
@pytest.mark.kernel_core
def test_a_leak_in_a_browser(jvmscope, launch, tmp_path):
    page = page_of(jvmscope, tmp_path, leaked(launch)[1])
    look_at(page, "leak", texts=["Leak:", "static Paged.CACHE", "java-heap"])


@pytest.mark.full
@pytest.mark.kernel_core
def test_a_crash_and_its_log_in_a_browser(jvmscope, launch, tmp_path):
    core, log = crashed(launch, tmp_path)
    look_at(page_of(jvmscope, tmp_path, core), "crash", texts=["SIGSEGV", "Registers", "fault = "])
    look_at(page_of(jvmscope, tmp_path, log), "log", texts=["SIGSEGV", "Error log hs_err"])
    page = page_of(jvmscope, tmp_path, core, log, thrown(launch, tmp_path))
    look_at(page, "groups", texts=["3 targets", "column <b>7</b>"])


@pytest.mark.full
@pytest.mark.jdks("21")
def test_200000_threads_in_a_browser(jvmscope, launch, tmp_path, jdk):
    page = scattered(jvmscope, launch, tmp_path, 200_000)
    look_at(page, "many", texts=["`jvmscope stack --group` shows all", "The names of 19"])
