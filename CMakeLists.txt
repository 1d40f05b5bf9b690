cmake_minimum_required(VERSION 3.21)
project(jvmscope VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Java and native stacks, with values, from any JVM core or process")

include(GNUInstallDirs)

option(JVMSCOPE_TESTS "Build the unit tests" OFF)
option(JVMSCOPE_TEST_TOOLS "Add the target test_tools, which the pytest suite needs" OFF)
option(JVMSCOPE_FUZZ "Add the libFuzzer program, for the fuzz preset" OFF)
option(JVMSCOPE_WERROR "Treat compiler warnings as errors" OFF)
set(JVMSCOPE_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize= takes them")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_definitions(_GNU_SOURCE JVMSCOPE_VERSION_TEXT="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes
                    -Wvla -fno-semantic-interposition)
if(JVMSCOPE_WERROR)
    add_compile_options(-Werror)
endif()
if(JVMSCOPE_SANITIZE)
    add_compile_options(-fsanitize=${JVMSCOPE_SANITIZE} -fno-sanitize-recover=all
                        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${JVMSCOPE_SANITIZE})
endif()

include(cmake/dependencies.cmake)
include(cmake/library.cmake)
include(cmake/command.cmake)
include(cmake/vscode.cmake)
include(cmake/install.cmake)
include(cmake/gdb.cmake)
include(cmake/agent.cmake)
include(cmake/manual.cmake)
include(cmake/package.cmake)

if(JVMSCOPE_TEST_TOOLS)
    add_executable(stepper EXCLUDE_FROM_ALL tests/tools/stepper.c)
    set_target_properties(stepper PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools)
    target_link_libraries(stepper PRIVATE jvmscope_internal deps::jansson)
endif()

include(cmake/hostile_input.cmake)

if(JVMSCOPE_TESTS)
    enable_testing()
    include(cmake/unit_tests.cmake)
endif()
