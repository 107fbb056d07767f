find_package(GTest REQUIRED)
find_package(benchmark REQUIRED)
include(GoogleTest)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

add_library(test_support STATIC EXCLUDE_FROM_ALL)
fabricscope_sources(test_support support)
target_link_libraries(test_support PUBLIC fabricscope_scenarios GTest::gtest)
set_source_files_properties(support/files.cpp PROPERTIES
  COMPILE_DEFINITIONS FABRICSCOPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# One program per folder. CTest gives each test a process, as SimGrid's single engine needs.
foreach(folder model topologies analysis sim hw scenarios)
  add_executable(${folder}_tests)
  fabricscope_sources(${folder}_tests ${folder})
  # Optimising assertion macros costs more time than the tests would gain.
  target_compile_options(${folder}_tests PRIVATE -O0)
  target_link_libraries(${folder}_tests
    PRIVATE test_support GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES TIMEOUT 300)
endforeach()

# bench/NAME_bench.cpp becomes the program NAME_bench; the target `benchmarks` builds them all.
add_custom_target(benchmarks)
file(GLOB benchmarks CONFIGURE_DEPENDS bench/*_bench.cpp)
foreach(source ${benchmarks})
  cmake_path(GET source STEM name)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE test_support benchmark::benchmark_main fmt::fmt)
  add_dependencies(benchmarks ${name})
endforeach()

# Programs with needs of their own (fuzzers, lab helpers, ns-3) describe themselves.
file(GLOB_RECURSE extras CONFIGURE_DEPENDS *.cmake)
foreach(extra ${extras})
  include(${extra})
endforeach()
