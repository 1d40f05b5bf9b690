"""Which JDKs a run must have, and which tests the interim releases run."""

import os
from fnmatch import fnmatchcase

from support import jdks

# Between them these use every decoder. All else is the same code on any release.
INTERIM_TESTS = (
    "test_values.py::test_arguments_of_every_type*-core-*",
    "test_values.py::test_pointer_encodings*",
    "test_values.py::test_collectors*",
    "test_frame_kinds.py::*",
    "test_fields.py::*",
    "test_hotspot_releases.py::*",
    "test_self_check.py::*",
    "test_locks.py::test_collectors_and_locking_modes*",
    "test_locks.py::test_compiled_synchronized*",
    "test_virtual_threads.py::test_threads_values_and_locks*",
    "test_virtual_threads.py::test_frames_frozen_in_several_chunks*",
    "test_mixed_stacks.py::test_java_and_jni_call_each_other*",
    "test_mixed_stacks.py::test_foreign_function_upcall*",
    "test_heap.py::test_counts_and_sizes_are_exact*-usual*",
    "test_heap.py::test_visualvm_reads_values_and_roots*-g1-usual*",
    "test_heap.py::test_dead_objects_of_unloaded_classes*",
    "test_jit.py::*",
    "test_machine_code.py::*",
    "test_info.py::*",
    "test_redefinition.py::*-optimized*",
    "test_every_instruction.py::test_other_releases*",
    "test_safepoint_poll.py::*",
    "test_crash.py::test_vm_fatal_error*",
    "test_gdb_running.py::test_run_stops_once*[[]gdb-*-optimized]",
)


def runs_on_interim(node_id: str) -> bool:
    return any(fnmatchcase(node_id, f"*{pattern}") for pattern in INTERIM_TESTS)


def missing_jdks(required: bool, full: bool) -> list[jdks.Jdk]:
    """Those that the environment names, and if `required` those that ./dev installs."""

    def is_expected(jdk: jdks.Jdk) -> bool:
        if jdk is jdks.OPENJ9:
            return bool(os.environ.get("OPENJ9_HOME")) and required
        return jdk.name == "other" or (required and (full or not jdk.interim))

    return [jdk for jdk in jdks.ALL if is_expected(jdk) and not jdk.installed]
