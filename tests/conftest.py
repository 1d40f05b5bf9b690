"""Fixtures and options of the suite. docs/internals/testing.md shows how to use them."""

import signal

import pytest

from support import cores, guest, jdk_choice, jdks
from support.gdb import DEBIAN_GDB, NEWEST_GDB, Gdb
from support.jvm import SOURCES, Launcher
from support.params import jdk_params
from support.product import Product


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run the long tests too")
    parser.addoption(
        "--jdk",
        action="append",
        choices=list(jdks.BY_NAME),
        help="of the tests that run on several JVMs, run only this one's; may be repeated",
    )
    parser.addoption(
        "--require-jdks",
        action="store_true",
        help="fail, instead of skipping its tests, if a JDK that ./dev installs is missing",
    )


def pytest_configure():
    """A shell starts a background job with these ignored, which children would inherit."""
    for number in (signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def pytest_sessionstart(session):
    option = session.config.getoption
    if missing := jdk_choice.missing_jdks(option("--require-jdks"), option("--full")):
        reasons = "; ".join(f"no JDK {jdk.name} in {jdk.home}: {jdk.remedy}" for jdk in missing)
        raise pytest.UsageError(reasons)


def pytest_generate_tests(metafunc):
    """Runs a test that takes `jdk` on every JVM, or on those that its `jdks` mark chooses."""
    marks = metafunc.definition.iter_markers("parametrize")
    given = any("jdk" in _argument_names(mark.args[0]) for mark in marks)
    if "jdk" in metafunc.fixturenames and not given:
        mark = metafunc.definition.get_closest_marker("jdks")
        metafunc.parametrize("jdk", jdk_params(*mark.args, **mark.kwargs) if mark else jdk_params())


def _argument_names(names):
    return names.replace(",", " ").split() if isinstance(names, str) else names


@pytest.hookimpl(tryfirst=True)  # before -m looks at the marks
def pytest_collection_modifyitems(config, items):
    chosen = config.getoption("--jdk")
    others = {item for item in items if not all(_runs(item, jdk, chosen) for jdk in _jdks_of(item))}
    config.hook.pytest_deselected(items=list(others))
    items[:] = [item for item in items if item not in others]
    items.sort(key=lambda item: not item.get_closest_marker("starts_early"))
    for item in items:
        if not chosen and any(jdk_choice.needs_full(jdk, item.nodeid) for jdk in _jdks_of(item)):
            item.add_marker(pytest.mark.full)
        if item.get_closest_marker("full") and not config.getoption("--full"):
            item.add_marker(pytest.mark.skip(reason="long: run ./dev test --full"))
        if item.get_closest_marker("kernel_core") and (reason := cores.why_no_kernel_cores()):
            item.add_marker(pytest.mark.skip(reason=f"needs a kernel core, but {reason}"))


def _runs(item, jdk, chosen):
    return jdk.name in chosen if chosen else jdk_choice.runs_on(jdk, item.nodeid)


def _jdks_of(item):
    values = item.callspec.params.values() if hasattr(item, "callspec") else ()
    return [value for value in values if isinstance(value, jdks.Jdk)]


def pytest_terminal_summary(terminalreporter):
    """Says what was left out, once for each reason."""
    reasons = [report.longrepr[2] for report in terminalreporter.stats.get("skipped", [])]
    for reason in sorted(set(reasons)):
        line = f"LEFT OUT: {reasons.count(reason)} tests: {reason.removeprefix('Skipped: ')}"
        terminalreporter.write_line(line, yellow=True)
    if reason := cores.why_no_kernel_cores():
        terminalreporter.write_line(f"NOTE: all cores came from gcore: {reason}", yellow=True)


@pytest.fixture(scope="session", autouse=True)
def _share_with_guests(tmp_path_factory):
    guest.scratch = tmp_path_factory.getbasetemp()


@pytest.fixture(scope="session")
def jvmscope():
    product = Product()
    if not product.path.exists():
        pytest.fail(f"{product.path} is missing: run ./dev build, or set JVMSCOPE", pytrace=False)
    return product


@pytest.fixture(
    scope="session",
    params=[
        pytest.param(DEBIAN_GDB, id="gdb"),
        pytest.param(NEWEST_GDB, id="newest-gdb", marks=pytest.mark.full),
    ],
)
def gdb(request, jvmscope):
    if not request.param.exists():
        pytest.skip(f"no {request.param}: install micromamba, then run ./dev test --full")
    return Gdb(jvmscope, request.param)


@pytest.fixture
def launch():
    with Launcher() as launcher:
        yield launcher


@pytest.fixture(scope="module")
def module_launch():
    """`launch` for module-scoped fixtures, whose JVMs and cores several tests share."""
    with Launcher() as launcher:
        yield launcher


@pytest.fixture
def full(request):
    """Whether --full was given, for tests that scale with it."""
    return request.config.getoption("--full")


@pytest.fixture(params=SOURCES)
def source(request):
    return request.param


@pytest.fixture(params=jdks.MODES)
def mode(request):
    return request.param
