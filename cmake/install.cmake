# Every path is relative to another installed file, so the tree works under any prefix, and moved.
set(pkgconfig_dir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH pkgconfig_to_include ${pkgconfig_dir} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
# One path serves the build tree too. The one that CMake would write there ends in an empty entry,
# which has the loader search the current directory, where a core's own libraries may be.
set_target_properties(jvmscope_program PROPERTIES
    INSTALL_RPATH "$ORIGIN/${bin_to_lib};$ORIGIN/../lib" BUILD_WITH_INSTALL_RPATH ON)
configure_file(cmake/jvmscope.pc.in jvmscope.pc @ONLY)

install(TARGETS jvmscope jvmscope_program)
install(DIRECTORY include/jvmscope TYPE INCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/jvmscope.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES LICENSE TYPE DOC)
