# Each dependency becomes the target deps::NAME. Not all of them ship a pkg-config or CMake file.
function(require_library name header debian_package)
    find_library(${name}_LIBRARY ${name})
    find_path(${name}_INCLUDE_DIR ${header})
    if(NOT ${name}_LIBRARY OR NOT ${name}_INCLUDE_DIR)
        message(FATAL_ERROR "lib${name} was not found. On Debian: apt-get install ${debian_package}")
    endif()
    add_library(deps::${name} UNKNOWN IMPORTED)
    set_target_properties(deps::${name} PROPERTIES
        IMPORTED_LOCATION ${${name}_LIBRARY}
        INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()

find_package(Threads REQUIRED)
require_library(elf libelf.h libelf-dev)
require_library(dw elfutils/libdw.h libdw-dev)
require_library(iberty libiberty/demangle.h libiberty-dev)
require_library(deflate libdeflate.h libdeflate-dev)
require_library(Zydis Zydis/Zydis.h libzydis-dev)
require_library(capstone capstone/capstone.h libcapstone-dev)
require_library(archive archive.h libarchive-dev)
require_library(debuginfod elfutils/debuginfod.h libdebuginfod-dev)
require_library(jansson jansson.h libjansson-dev)
