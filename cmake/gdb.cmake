# The gdb plug-in. The build tree has the layout of an installed one, so the same paths serve both.
set(plugin_dir ${CMAKE_INSTALL_DATADIR}/jvmscope/gdb)
set(full_plugin_dir ${CMAKE_INSTALL_FULL_DATADIR}/jvmscope/gdb)
file(RELATIVE_PATH bin_to_plugin ${CMAKE_INSTALL_FULL_BINDIR} ${full_plugin_dir})
file(RELATIVE_PATH PLUGIN_TO_BRIDGE ${full_plugin_dir} ${CMAKE_INSTALL_FULL_LIBDIR}/jvmscope)
cmake_path(SET built_plugin NORMALIZE ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${bin_to_plugin})
cmake_path(SET built_bridge NORMALIZE ${built_plugin}/${PLUGIN_TO_BRIDGE})
set_property(SOURCE tools/cli/cmd_gdb.c tools/command/gdb_plugin.c APPEND PROPERTY
    COMPILE_DEFINITIONS JVMSCOPE_BIN_TO_GDB_PLUGIN="${bin_to_plugin}/jvmscope-gdb.py")

# The commands, for ctypes to load.
set(bridge_script ${PROJECT_SOURCE_DIR}/tools/gdb/bridge.map)
file(RELATIVE_PATH bridge_to_built_library ${built_bridge} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
add_library(gdb_bridge MODULE tools/gdb/bridge.c)
target_link_libraries(gdb_bridge PRIVATE jvmscope_commands Threads::Threads)
# The older kind of search path also serves a library's own dependencies. In the tarball, those
# lie beside the bridge.
target_link_options(gdb_bridge PRIVATE
    LINKER:--version-script=${bridge_script} LINKER:--disable-new-dtags)
set_target_properties(gdb_bridge PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${built_bridge}
    INSTALL_RPATH "$ORIGIN;$ORIGIN/..;$ORIGIN/${bridge_to_built_library}" BUILD_WITH_INSTALL_RPATH ON
    LINK_DEPENDS ${bridge_script})

configure_file(tools/gdb/jvmscope-gdb.py ${built_plugin}/jvmscope-gdb.py @ONLY)
file(GLOB plugin_sources CONFIGURE_DEPENDS tools/gdb/jvmscope_gdb/*.py)
foreach(source ${plugin_sources})
    cmake_path(GET source FILENAME name)
    configure_file(${source} ${built_plugin}/jvmscope_gdb/${name} COPYONLY)
endforeach()

install(TARGETS gdb_bridge DESTINATION ${CMAKE_INSTALL_LIBDIR}/jvmscope)
install(FILES ${built_plugin}/jvmscope-gdb.py DESTINATION ${plugin_dir})
install(FILES ${plugin_sources} DESTINATION ${plugin_dir}/jvmscope_gdb)

include(cmake/python.cmake)
