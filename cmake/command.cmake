# The commands see only the public headers and base. They are an archive, which gdb's bridge runs too.
set(front_ends command render page dap init run sweep cli)
list(TRANSFORM front_ends REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/tools/\\1/*.c" OUTPUT_VARIABLE patterns)
file(GLOB command_sources CONFIGURE_DEPENDS ${patterns})
list(FILTER command_sources EXCLUDE REGEX "/main\\.c$")
add_library(jvmscope_commands STATIC ${command_sources})
target_include_directories(jvmscope_commands PUBLIC tools)
target_link_libraries(jvmscope_commands
    PUBLIC jvmscope jvmscope_base PRIVATE deps::jansson deps::iberty deps::deflate)
set(page_assets ${PROJECT_SOURCE_DIR}/tools/page/assets)
set_source_files_properties(tools/page/page.c PROPERTIES
    COMPILE_DEFINITIONS JVMSCOPE_PAGE_ASSETS="${page_assets}"
    OBJECT_DEPENDS "${page_assets}/page.css;${page_assets}/page.js")

add_executable(jvmscope_program tools/cli/main.c)
target_link_libraries(jvmscope_program PRIVATE jvmscope_commands)
set_target_properties(jvmscope_program PROPERTIES OUTPUT_NAME jvmscope)

# What `run --preload` puts into each of the command's programs. It links to nothing.
set(preloader_dir ${CMAKE_INSTALL_LIBDIR}/jvmscope)
file(RELATIVE_PATH bin_to_preloader ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/jvmscope)
cmake_path(SET built_preloader NORMALIZE ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${bin_to_preloader})
add_library(only_jvms MODULE tools/run/preloader/only_jvms.c)
target_include_directories(only_jvms PRIVATE tools)
target_compile_options(only_jvms PRIVATE -ffreestanding -fno-stack-protector -fno-sanitize=all)
target_link_options(only_jvms PRIVATE -nostdlib -fno-sanitize=all
    LINKER:--no-undefined,-z,initfirst)
set_target_properties(only_jvms PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${built_preloader})
add_dependencies(jvmscope_program only_jvms)
set_property(SOURCE tools/run/preload.c APPEND PROPERTY
    COMPILE_DEFINITIONS JVMSCOPE_BIN_TO_PRELOADER="${bin_to_preloader}/only_jvms.so")
install(TARGETS only_jvms DESTINATION ${preloader_dir})
