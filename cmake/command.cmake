# The commands see only the public headers. They are an archive, so other front ends can run them.
file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.c src/dap/*.c src/init/*.c)
file(GLOB run_sources CONFIGURE_DEPENDS src/run/*.c src/sweep/*.c)
list(APPEND command_sources ${run_sources})
list(FILTER command_sources EXCLUDE REGEX "/main\\.c$")
add_library(jvmscope_commands STATIC ${command_sources})
target_link_libraries(jvmscope_commands PUBLIC jvmscope PRIVATE deps::jansson Threads::Threads)
target_include_directories(jvmscope_commands PRIVATE src/cli src/lazy)
target_link_libraries(jvmscope_commands PRIVATE deps::iberty deps::deflate jvmscope_lazy)

add_executable(jvmscope_program src/cli/main.c)
target_link_libraries(jvmscope_program PRIVATE jvmscope_commands)
set_target_properties(jvmscope_program PROPERTIES OUTPUT_NAME jvmscope)
