# The programs that feed jvmscope damaged input. See docs/limits.md.
if(JVMSCOPE_TEST_TOOLS)
    # A libjvmscope that logs its reads, for LD_LIBRARY_PATH.
    add_library(read_log SHARED tests/tools/read_log.c $<TARGET_OBJECTS:jvmscope>)
    target_link_libraries(read_log PRIVATE jvmscope_internal)
    target_link_options(read_log PRIVATE
        LINKER:--wrap=target_new LINKER:--version-script=${version_script})
    set_target_properties(read_log PROPERTIES OUTPUT_NAME jvmscope SOVERSION 0
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools/read_log)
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
