# The programs that feed jvmscope damaged input. See docs/limits.md.
if(JVMSCOPE_TEST_TOOLS)
    # It has a copy of the library inside it, so that it can watch the reads.
    add_executable(read_log tests/tools/read_log.c ${api_sources})
    target_include_directories(read_log PRIVATE src/cli)
    target_link_libraries(read_log PRIVATE jvmscope_commands jvmscope_internal)
    target_link_options(read_log PRIVATE LINKER:--wrap=target_new)
    set_target_properties(read_log PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools)
endif()

# One program holds every libFuzzer target. The `fuzz` preset instruments what it links.
file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/*.c)
if(JVMSCOPE_TESTS OR JVMSCOPE_FUZZ)
    add_executable(fuzzer EXCLUDE_FROM_ALL ${fuzz_sources}
                   tests/unit/core_builder.c tests/unit/ddr_builder.c tests/unit/fake_java.c)
    target_include_directories(fuzzer PRIVATE src/cli tests/unit)
    target_link_libraries(fuzzer PRIVATE jvmscope_commands jvmscope_internal deps::jansson)
    target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
