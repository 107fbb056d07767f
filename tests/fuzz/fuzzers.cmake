# NAME_fuzzer.cpp becomes the program NAME_fuzzer in the sanitize preset, which has libFuzzer.
# Other builds only compile it.
file(GLOB fuzzers CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*_fuzzer.cpp)
foreach(source ${fuzzers})
  cmake_path(GET source STEM name)
  if(CMAKE_BUILD_TYPE STREQUAL "Sanitize")
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT EXCLUDE_FROM_ALL ${source})
  endif()
  target_link_libraries(${name} PRIVATE test_support)
endforeach()
