"""Which JDKs a run must have, and which tests the interim releases and the emulated ones run."""

import os
from fnmatch import fnmatchcase

from support import jdks

# Between them these use every decoder. All else is the same code on any release.
INTERIM_TESTS = (
    "test_why.py::test_a_safepoint_does_not_hide_a_wait_for_a_class*",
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
    "test_native_values.py::test_values_of_each_kind*",
    "test_native_values.py::test_events*",
    "test_traps.py::*default*",
    "test_contents.py::test_they_read_back*-1]",
    "test_jit.py::*",
    "test_memory.py::test_planted_memory_is_found[[]*",
    "test_memory.py::test_native_memory_tracking*",
    "test_machine_code.py::*",
    "test_info.py::*",
    "test_redefinition.py::*-optimized*",
    "test_every_instruction.py::test_other_releases*",
    "test_safepoint_poll.py::*",
    "test_crash.py::test_vm_fatal_error*",
    "test_waits.py::test_no_cycle_is_missed*seed1*",
    "test_waits.py::test_threads_say*",
    "test_why.py::test_safepoint_stall*",
    "test_why.py::test_critical_region*",
    "test_why.py::test_pinned_carriers*",
    "test_gdb_running.py::test_run_stops_once*[[]gdb-*-optimized]",
)

# What the AArch64 JDKs run under --full: each part that differs between CPUs.
EMULATED_TESTS = (
    "test_values.py::test_arguments_of_every_type*",
    "test_values.py::test_pointer_encodings*arm25*",
    "test_values.py::test_collectors*arm21-z*",
    "test_values.py::test_collectors*arm25-shenandoah*",
    "test_frame_kinds.py::*arm11*",
    "test_frame_kinds.py::*arm25*",
    "test_entry_values.py::*arm21*",
    "test_native_values.py::test_values_of_each_kind*arm17*",
    "test_native_values.py::test_values_of_each_kind*arm25*",
    "test_native_values.py::test_events*arm17*",
    "test_generated_c.py::test_on_each_jvm*arm17*",
    "test_traps.py::*arm17*default*",
    "test_generated.py::test_large_programs*arm25*",
    "test_safepoint_poll.py::*",
    "test_mixed_stacks.py::test_java_and_jni_call_each_other*arm2*",
    "test_mixed_stacks.py::test_native_frames_and_threads*",
    "test_mixed_stacks.py::test_foreign_function_upcall*arm25*",
    "test_crash.py::test_vm_fatal_error*",
    "test_crash.py::*arm17*",
    "test_crash.py::*arm25*",
    "test_locks.py::test_owners_waiters_and_cycles*optimized*",
    "test_virtual_threads.py::test_threads_values_and_locks*",
    "test_virtual_threads.py::test_frames_frozen_in_several_chunks*",
    "test_heap.py::test_counts_and_sizes_are_exact*arm17-g1-usual*",
    "test_heap.py::test_counts_and_sizes_are_exact*arm25-g1-usual*",
    "test_capture.py::test_same_answers_as_the_core*arm25*",
    "test_capture.py::test_compiled_values_of_a_live_jvm*arm17*",
    "test_redact.py::test_running_compiled_code*arm25*",
    "test_redact.py::test_crash*arm21*",
    "test_machine_code.py::test_compiled_*",
    "test_machine_code.py::test_every_frame_decodes*",
    "test_machine_code.py::test_native_function*",
    "test_gentle_pause.py::test_stacks_are_whole_and_calls_go_on*arm25*",
    "test_gdb_frames.py::*[[]gdb-jdkarm25-core]",
    "test_dap.py::test_opens_at_the_fault*",
    "test_run_reports.py::test_callers_have_their_lines*optimized*arm25*",
    "test_run_reports.py::test_a_fault_gets_the_crash_screen*arm17*",
    "test_run_reports.py::test_asan_reports_and_goes_on*gcc*arm17*",
    "test_whatis.py::*arm21*",
    "test_info.py::test_the_vms_own_threads*arm17*",
    "test_waits.py::test_no_cycle_is_missed*arm17-seed1*",
    "test_waits.py::test_no_cycle_is_missed*arm25-seed1*",
    "test_waits.py::test_threads_say*arm21*",
    "test_why.py::test_hangs*arm17-classes*",
    "test_why.py::test_safepoint_stall*arm11*",
    "test_why.py::test_safepoint_stall*arm25*",
    "test_why.py::test_critical_region*arm21*",
    "test_top.py::test_the_collectors_share*arm17*",
    "test_sampling.py::test_a_thousand_samples*arm25*",
    "test_memory.py::test_planted_memory_is_found_in_a_core*",
    "test_other_cpu.py::*",
)
# Of those, the few that always run.
USUAL_EMULATED_TESTS = (
    "test_values.py::test_arguments_of_every_type*optimized-core*",
    "test_values.py::test_arguments_of_every_type*baseline-live*arm25*",
    "test_crash.py::test_jni_fault*arm17*",
    "test_locks.py::test_owners_waiters_and_cycles*optimized-core*arm25*",
    "test_machine_code.py::test_compiled_*arm25*",
)


def _is_among(node_id: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(node_id, f"*{pattern}") for pattern in patterns)


def runs_on(jdk: jdks.Jdk, node_id: str) -> bool:
    if jdk.machine:
        return _is_among(node_id, EMULATED_TESTS + USUAL_EMULATED_TESTS)
    return not jdk.interim or (jdk.name != "other" and _is_among(node_id, INTERIM_TESTS))


def needs_full(jdk: jdks.Jdk, node_id: str) -> bool:
    return jdk.interim and not (jdk.machine and _is_among(node_id, USUAL_EMULATED_TESTS))


def missing_jdks(required: bool, full: bool) -> list[jdks.Jdk]:
    """Those that the environment names, and if `required` those that ./dev installs."""

    def is_expected(jdk: jdks.Jdk) -> bool:
        if jdk is jdks.OPENJ9:
            return bool(os.environ.get("OPENJ9_HOME")) and required
        return jdk.name == "other" or (required and (full or not jdk.interim or bool(jdk.machine)))

    return [jdk for jdk in jdks.ALL if is_expected(jdk) and not jdk.installed]
