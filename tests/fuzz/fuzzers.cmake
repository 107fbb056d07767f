# NAME_fuzzer.cpp becomes the program NAME_fuzzer in the sanitize preset, which has libFuzzer.
# Other builds only compile it.
list_programs(fuzzers ${CMAKE_CURRENT_LIST_DIR}/*_fuzzer.cpp)
foreach(name ${fuzzers})
  set(source ${CMAKE_CURRENT_LIST_DIR}/${name}.cpp)
  if(CMAKE_BUILD_TYPE STREQUAL "Sanitize")
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT EXCLUDE_FROM_ALL ${source})
  endif()
  link_test_support(${name})
endforeach()
