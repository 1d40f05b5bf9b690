# The programs that feed jvmscope damaged input. See docs/internals/hostile-input.md.
if(JVMSCOPE_TEST_TOOLS)
    # A libjvmscope that logs its reads, for LD_LIBRARY_PATH.
    add_library(read_log SHARED EXCLUDE_FROM_ALL tests/tools/read_log.c $<TARGET_OBJECTS:jvmscope>)
    target_link_libraries(read_log PRIVATE jvmscope_internal)
    target_link_options(read_log PRIVATE
        LINKER:--wrap=target_new LINKER:--version-script=${version_script})
    set_target_properties(read_log PROPERTIES OUTPUT_NAME jvmscope SOVERSION 0
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools/read_log)

    # One whose limits can be lowered. Its copies of these files take the place of the archive's.
    add_library(low_limits SHARED EXCLUDE_FROM_ALL $<TARGET_OBJECTS:jvmscope>
        src/analysis/stack/virtual_threads.c
        src/hotspot/metadata/classes.c src/hotspot/code/compiler.c src/hotspot/stack/threads.c
        src/openj9/metadata/classes.c src/openj9/code/compiler_queue.c src/openj9/stack/threads.c)
    target_compile_options(low_limits PRIVATE -include ${PROJECT_SOURCE_DIR}/tests/tools/low_limits.h)
    target_link_libraries(low_limits PRIVATE jvmscope_internal)
    target_link_options(low_limits PRIVATE LINKER:--version-script=${version_script})
    set_target_properties(low_limits PROPERTIES OUTPUT_NAME jvmscope SOVERSION 0
        EXPORT_COMPILE_COMMANDS OFF LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools/low_limits)

    add_custom_target(test_tools DEPENDS stepper read_log low_limits)
endif()

# The libFuzzer targets are compiled with the unit tests too, so that they cannot fall behind.
if(JVMSCOPE_TESTS OR JVMSCOPE_FUZZ)
    file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/*.c)
    add_library(fuzz_targets OBJECT ${fuzz_sources})
    target_include_directories(fuzz_targets PRIVATE tests/unit)
    target_link_libraries(fuzz_targets PUBLIC jvmscope_commands jvmscope_internal deps::jansson)
endif()

# One program holds them all. The `fuzz` preset instruments what it links.
if(JVMSCOPE_FUZZ)
    add_executable(fuzzer tests/unit/core_builder.c tests/unit/ddr_builder.c tests/unit/fake_java.c)
    target_link_libraries(fuzzer PRIVATE fuzz_targets)
    target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
