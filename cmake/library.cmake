# libarchive and libdebuginfod are not linked: only their headers are used.
add_library(jvmscope_lazy OBJECT src/lazy/lazy.c)
target_include_directories(jvmscope_lazy PUBLIC ${archive_INCLUDE_DIR} ${debuginfod_INCLUDE_DIR})
target_link_libraries(jvmscope_lazy PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)

# Everything below the public API, as an archive that the unit tests can link too.
set(layers base arch target native java vm hotspot openj9 analysis capture doctor)
list(TRANSFORM layers REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/src/\\1/*.c" OUTPUT_VARIABLE patterns)
file(GLOB_RECURSE internal_sources CONFIGURE_DEPENDS ${patterns})
add_library(jvmscope_internal STATIC ${internal_sources})
target_include_directories(jvmscope_internal PUBLIC src)
target_link_libraries(jvmscope_internal PUBLIC
    jvmscope_lazy deps::dw deps::elf deps::iberty deps::deflate deps::Zydis Threads::Threads m)

# libjvmscope. Its version script hides all but the public functions.
file(GLOB api_sources CONFIGURE_DEPENDS src/api/*.c)
set(version_script ${PROJECT_SOURCE_DIR}/src/api/libjvmscope.map)
add_library(jvmscope SHARED ${api_sources})
target_include_directories(jvmscope PUBLIC include)
target_link_libraries(jvmscope PRIVATE jvmscope_internal)
# It is never unloaded, since a program's handler may still pass SIGBUS on to ours.
target_link_options(jvmscope PRIVATE
    LINKER:--version-script=${version_script} LINKER:--as-needed LINKER:-z,nodelete)
set_target_properties(jvmscope PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${version_script})
