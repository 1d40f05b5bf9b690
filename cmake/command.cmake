# The commands see only the public headers and base. They are an archive, which gdb's bridge runs too.
set(front_ends command render dap init run sweep cli)
list(TRANSFORM front_ends REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/tools/\\1/*.c" OUTPUT_VARIABLE patterns)
file(GLOB command_sources CONFIGURE_DEPENDS ${patterns})
list(FILTER command_sources EXCLUDE REGEX "/main\\.c$")
add_library(jvmscope_commands STATIC ${command_sources})
target_include_directories(jvmscope_commands PUBLIC tools)
target_link_libraries(jvmscope_commands
    PUBLIC jvmscope jvmscope_base PRIVATE deps::jansson deps::iberty deps::deflate)

add_executable(jvmscope_program tools/cli/main.c)
target_link_libraries(jvmscope_program PRIVATE jvmscope_commands)
set_target_properties(jvmscope_program PROPERTIES OUTPUT_NAME jvmscope)
