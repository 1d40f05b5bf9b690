# The Python package. It lies beside the gdb plug-in, which imports it through a link.
set(package_dir ${CMAKE_INSTALL_DATADIR}/jvmscope/python/jvmscope)
set(plugin_to_package ../python/jvmscope)
cmake_path(SET built_package NORMALIZE ${built_plugin}/${plugin_to_package})
file(RELATIVE_PATH PACKAGE_TO_BRIDGE ${built_package} ${built_bridge})

file(GLOB package_sources CONFIGURE_DEPENDS tools/python/jvmscope/*.py tools/python/jvmscope/py.typed)
foreach(source ${package_sources})
    cmake_path(GET source FILENAME name)
    configure_file(${source} ${built_package}/${name} @ONLY)
    install(FILES ${built_package}/${name} DESTINATION ${package_dir})
endforeach()
file(CREATE_LINK ${plugin_to_package} ${built_plugin}/jvmscope SYMBOLIC)
install(FILES ${built_plugin}/jvmscope DESTINATION ${plugin_dir})
