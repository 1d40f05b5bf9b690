# The targets `package`, for the .deb, and `tarball`. Both write to the directory `packages`.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT "The jvmscope maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/packaging/debian_layout.cmake)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "\
jvmscope reads a HotSpot or OpenJ9 JVM from outside, as a core dump or a live
process, and shows its Java and native frames together. This package has the
command, the gdb plug-in, the VS Code extension and the C library.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# dpkg-shlibdeps cannot see the libraries that are loaded on first use.
file(STRINGS ${capstone_INCLUDE_DIR}/capstone/capstone.h capstone_major REGEX "define CS_API_MAJOR")
string(REGEX MATCH "[0-9]+" capstone_major "${capstone_major}")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libarchive13 | libarchive13t64, libcapstone${capstone_major}")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gdb, libdebuginfod1 | libdebuginfod1t64")
if(JVMSCOPE_SYSROOT)
    set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)
    # CPack passes no options to dpkg-shlibdeps, which has to ask the unpacked packages.
    configure_file(packaging/cross_shlibdeps.sh.in tools/cross_shlibdeps.sh @ONLY)
    file(WRITE ${PROJECT_BINARY_DIR}/cross_cpack.cmake
         "set(SHLIBDEPS_EXECUTABLE \"${PROJECT_BINARY_DIR}/tools/cross_shlibdeps.sh\")")
    set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_BINARY_DIR}/cross_cpack.cmake)
endif()
include(CPack)

add_executable(launcher EXCLUDE_FROM_ALL packaging/launcher.c)
target_link_options(launcher PRIVATE -static)
set_target_properties(launcher PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools)
set(tarball
    ${CPACK_PACKAGE_DIRECTORY}/jvmscope-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}.tar.gz)
add_custom_target(tarball VERBATIM
    COMMAND ${CMAKE_COMMAND} -E env SYSROOT=${JVMSCOPE_SYSROOT} STRIP=${CMAKE_STRIP}
            ${PROJECT_SOURCE_DIR}/packaging/tarball.sh ${PROJECT_BINARY_DIR}
            $<TARGET_FILE:launcher> ${tarball} ${archive_LIBRARY}.13
            ${capstone_LIBRARY}.${capstone_major})
