# Every path is relative to another installed file, so the tree works under any prefix, and moved.
set(pkgconfig_dir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH pkgconfig_to_include ${pkgconfig_dir} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set_target_properties(jvmscope_program PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
configure_file(cmake/jvmscope.pc.in jvmscope.pc @ONLY)

install(TARGETS jvmscope jvmscope_program)
install(DIRECTORY include/jvmscope TYPE INCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/jvmscope.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES LICENSE TYPE DOC)
