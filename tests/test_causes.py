"""Causes of a crash that only a core shows. test_error_logs.py has those that a log shows too."""

import subprocess

import pytest

from support.findings import first_problem
from support.jdks import DEBIAN
from support.product import PARTIAL, WHOLE
from test_crash import usually_on

pytestmark = pytest.mark.kernel_core


def core_and_capture(jvmscope, jvm):
    jvm.resume()
    core, capture = jvm.crash_core(), jvm.directory / "capture"
    jvmscope.run("capture", core, "-o", capture, expect=(WHOLE, PARTIAL))
    return core, capture


@usually_on("17")
@pytest.mark.parametrize("mode", ["interpreted", "optimized"])
@pytest.mark.parametrize("handler", ["default", "aborts", "raises"])
def test_a_replaced_handler(jvmscope, launch, jdk, mode, handler):
    kind = ["default", "aborts", "raises"].index(handler)
    jvm = launch(jdk, "Saboteur", kind, jni=["saboteur"], mode=mode, inline=False)
    for target in core_and_capture(jvmscope, jvm):
        finding = first_problem(jvmscope, target)
        assert (finding["id"], finding["certain"]) == (
            "signal-handler-replaced",
            handler != "raises",
        )
        assert any("in libsaboteur.so" in it for it in finding["evidence"]) == (handler == "aborts")
        assert any("Saboteur.read" in it for it in finding["evidence"])


THROWS = {
    'throw std::runtime_error("column type mismatch");': "std::runtime_error: column type mismatch",
    'throw app::Late("deadline");': "app::Late: deadline",
    "throw app::Mixed();": "app::Mixed",
    "throw 7;": "int",
    'std::rethrow_exception(std::make_exception_ptr(std::range_error("9")));': "range_error: 9",
    'try { throw 1; } catch (int) {} []() noexcept { throw app::Late("x"); }();': "app::Late: x",
    "try { throw 1; } catch (int) {} std::terminate();": None,
    "abort();": None,
}
SOURCE = """
#include <stdexcept>
namespace app {
struct Late : std::invalid_argument { using std::invalid_argument::invalid_argument; };
struct Other { virtual ~Other() {} const char *text = "not the message"; };
struct Mixed : Other, std::runtime_error { Mixed() : std::runtime_error("moved") {} };
}
extern "C" void Java_Saboteur_fail() { %s }
"""


@pytest.mark.parametrize("statement", THROWS, ids=map(str, range(len(THROWS))))
def test_an_uncaught_exception(jvmscope, launch, tmp_path, statement):
    command = ["c++", "-xc++", "-O2", "-w", "-shared", "-fPIC", "-o", tmp_path / "lib.so", "-"]
    subprocess.run(command, input=SOURCE % statement, text=True, check=True)
    for target in core_and_capture(jvmscope, launch(DEBIAN, "Saboteur", tmp_path / "lib.so")):
        finding = first_problem(jvmscope, target)
        assert finding["id"] == ("uncaught-exception" if THROWS[statement] else "crash")
        assert not THROWS[statement] or finding["summary"].endswith(THROWS[statement])
