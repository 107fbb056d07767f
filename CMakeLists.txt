cmake_minimum_required(VERSION 3.25)

set(CMAKE_CXX_FLAGS_RELEASE "-O2" CACHE STRING "Flags of the optimised build")
set(CMAKE_CXX_FLAGS_SANITIZE
    "-O1 -g1 -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all \
     -fno-sanitize-coverage=trace-cmp,stack-depth -D_GLIBCXX_ASSERTIONS"
    CACHE STRING "Clang's flags for the sanitizers and fuzzers")

project(fabricscope VERSION 1.0.0 LANGUAGES C CXX
        DESCRIPTION "Simulate, probe and diagnose AI cluster networks")

option(FABRICSCOPE_WERROR "Treat compiler warnings as errors" OFF)
option(BUILD_TESTING "Build the tests and benchmarks" ON)

include(cmake/Toolchain.cmake)
include(cmake/Targets.cmake)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)

foreach(folder model topologies analysis sim hw scenarios api cli)
  add_subdirectory(${folder})
endforeach()

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()

include(packaging/Install.cmake)
include(packaging/Debian.cmake)
