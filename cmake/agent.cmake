# The JVMTI agent that gdb's plug-in loads into a JVM. Any JDK's headers serve, for either CPU.
set(plugin_cpu jvmscope_gdb/cpu/__init__.py)
configure_file(tools/gdb/${plugin_cpu} ${built_plugin}/${plugin_cpu} COPYONLY)
install(FILES tools/gdb/${plugin_cpu} DESTINATION ${plugin_dir}/jvmscope_gdb/cpu)

file(GLOB jdk_includes /usr/lib/jvm/*/include)
find_path(JVMTI_INCLUDE_DIR jvmti.h
    HINTS $ENV{JAVA_HOME}/include ${jdk_includes} NO_CMAKE_FIND_ROOT_PATH)
if(NOT JVMTI_INCLUDE_DIR)
    message(WARNING "jvmti.h was not found, so gdb will have no Java breakpoints. "
                    "Set JAVA_HOME, or on Debian: apt-get install openjdk-17-jdk-headless")
    return()
endif()

file(GLOB_RECURSE agent_sources CONFIGURE_DEPENDS tools/gdb/agent/*.c)
add_library(gdb_agent MODULE ${agent_sources})
target_include_directories(gdb_agent PRIVATE tools)
target_include_directories(gdb_agent SYSTEM PRIVATE ${JVMTI_INCLUDE_DIR} ${JVMTI_INCLUDE_DIR}/linux)
# A JVM has no sanitizer's runtime, and gdb is not to step into the agent's lines.
target_compile_options(gdb_agent PRIVATE -fno-sanitize=all -g0 -fvisibility=hidden)
target_link_options(gdb_agent PRIVATE -fno-sanitize=all LINKER:--no-undefined,-Bsymbolic)
target_link_libraries(gdb_agent PRIVATE Threads::Threads)
set_target_properties(gdb_agent PROPERTIES
    PREFIX "" C_STANDARD 23 LIBRARY_OUTPUT_DIRECTORY ${built_bridge})
install(TARGETS gdb_agent DESTINATION ${CMAKE_INSTALL_LIBDIR}/jvmscope)
