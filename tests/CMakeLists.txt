find_package(GTest REQUIRED)
find_package(benchmark REQUIRED)
include(GoogleTest)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

# Three libraries, so that the tests of hw/ need no simulator and the others no gRPC.
set(basic_support support/backend_contract.cpp support/files.cpp)
set(live_support support/local_cluster.cpp)

add_library(test_basics STATIC EXCLUDE_FROM_ALL ${basic_support})
target_link_libraries(test_basics PUBLIC fabricscope_model GTest::gtest)
set_source_files_properties(support/files.cpp PROPERTIES
  COMPILE_DEFINITIONS FABRICSCOPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_library(test_support STATIC EXCLUDE_FROM_ALL)
fabricscope_sources(test_support support EXCEPT ${basic_support} ${live_support})
target_link_libraries(test_support PUBLIC test_basics fabricscope_scenarios)

if(FABRICSCOPE_LIVE)
  add_library(test_live_support STATIC EXCLUDE_FROM_ALL ${live_support})
  target_link_libraries(test_live_support PUBLIC test_basics fabricscope_hw)
endif()

# Links a test, a benchmark or a fuzzer with its half. A program of the live half is named here.
set(live_programs hw_tests agent_bench controller_bench datagram_fuzzer)
function(link_test_support program)
  if(program IN_LIST live_programs)
    target_link_libraries(${program} PRIVATE test_live_support)
  else()
    target_link_libraries(${program} PRIVATE test_support)
  endif()
endfunction()

# The names of the programs in the files that match a pattern, less those that this build lacks.
function(list_programs result pattern)
  file(GLOB names CONFIGURE_DEPENDS ${pattern})
  list(TRANSFORM names REPLACE ".*/(.*)\\.cpp" "\\1")
  if(NOT FABRICSCOPE_LIVE)
    list(REMOVE_ITEM names ${live_programs})
  endif()
  set(${result} ${names} PARENT_SCOPE)
endfunction()

# One program per folder. CTest gives each test a process, as SimGrid's single engine needs.
foreach(folder ${parts})
  add_executable(${folder}_tests)
  fabricscope_sources(${folder}_tests ${folder})
  # Optimising assertion macros costs more time than the tests would gain.
  target_compile_options(${folder}_tests PRIVATE -O0)
  link_test_support(${folder}_tests)
  target_link_libraries(${folder}_tests PRIVATE GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES TIMEOUT 300 LABELS ${folder})
endforeach()

if(FABRICSCOPE_LIVE)
  add_test(NAME AgentNeedsOnlyAnOldLibc
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-agent $<TARGET_FILE:fabricscope-agent>
            ${CMAKE_CROSSCOMPILING_EMULATOR})
  # A sanitizer brings libraries of its own.
  set_tests_properties(AgentNeedsOnlyAnOldLibc PROPERTIES
    LABELS hw DISABLED $<CONFIG:Sanitize,Threads>)
endif()

# bench/NAME_bench.cpp becomes the program NAME_bench; the target `benchmarks` builds them all.
add_custom_target(benchmarks)
list_programs(benchmarks bench/*_bench.cpp)
foreach(name ${benchmarks})
  add_executable(${name} EXCLUDE_FROM_ALL bench/${name}.cpp)
  link_test_support(${name})
  target_link_libraries(${name} PRIVATE benchmark::benchmark_main fmt::fmt)
  add_dependencies(benchmarks ${name})
endforeach()

# Programs with needs of their own (fuzzers, lab helpers, ns-3) describe themselves.
file(GLOB_RECURSE extras CONFIGURE_DEPENDS *.cmake)
foreach(extra ${extras})
  include(${extra})
endforeach()
