# The library and the front ends each link a copy. Of what base/lazy.c loads, only headers are used.
file(GLOB base_sources CONFIGURE_DEPENDS src/base/*.c)
add_library(jvmscope_base STATIC ${base_sources})
target_include_directories(jvmscope_base PUBLIC
    src ${archive_INCLUDE_DIR} ${capstone_INCLUDE_DIR} ${debuginfod_INCLUDE_DIR})
target_link_libraries(jvmscope_base PUBLIC ${CMAKE_DL_LIBS} Threads::Threads)

# Everything between that and the public API, as an archive that the unit tests can link too.
set(layers cpu target native java vm hotspot openj9 log analysis findings capture doctor)
list(TRANSFORM layers REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/src/\\1/*.c" OUTPUT_VARIABLE patterns)
file(GLOB_RECURSE internal_sources CONFIGURE_DEPENDS ${patterns})
add_library(jvmscope_internal STATIC ${internal_sources})
target_link_libraries(jvmscope_internal PUBLIC
    jvmscope_base deps::dw deps::elf deps::iberty deps::deflate deps::Zydis m)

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
