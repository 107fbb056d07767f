cmake_minimum_required(VERSION 3.25)

set(CMAKE_CXX_FLAGS_RELEASE "-O2" CACHE STRING "Flags of the optimised build")
set(CMAKE_CXX_FLAGS_SANITIZE
    "-O1 -g1 -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all \
     -fno-sanitize-coverage=trace-cmp,stack-depth -D_GLIBCXX_ASSERTIONS"
    CACHE STRING "Clang's flags for the sanitizers and fuzzers")
set(CMAKE_CXX_FLAGS_THREADS "-O1 -g1 -fsanitize=thread" CACHE STRING "Flags for ThreadSanitizer")

project(fabricscope VERSION 1.0.0 LANGUAGES C CXX
        DESCRIPTION "Simulate, probe and diagnose AI cluster networks")

option(FABRICSCOPE_LIVE "Build the agent and the commands for real clusters" ON)
option(FABRICSCOPE_AGENT_ONLY "Build nothing but the agent, as for another architecture" OFF)
option(FABRICSCOPE_WERROR "Treat compiler warnings as errors" OFF)
option(BUILD_TESTING "Build the tests and benchmarks" ON)

include(cmake/Toolchain.cmake)
include(cmake/Targets.cmake)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)

# The live half is hw/ and the folders named live/. Those named without_live/ stand in for them.
set(parts model topologies analysis sim hw scenarios)
if(FABRICSCOPE_LIVE)
  set(live_folder live)
else()
  set(live_folder without_live)
  list(REMOVE_ITEM parts hw)
endif()

set(interfaces api cli)
if(FABRICSCOPE_AGENT_ONLY)
  set(parts model hw)
  set(interfaces cli)
endif()

foreach(folder ${parts} ${interfaces})
  add_subdirectory(${folder})
endforeach()

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()

if(NOT FABRICSCOPE_AGENT_ONLY)
  include(packaging/Install.cmake)
  include(packaging/Debian.cmake)
endif()
