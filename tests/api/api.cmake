# These tests see the installed headers and the shared library alone.
if(TARGET fabricscope_api)
  add_executable(api_tests ${CMAKE_CURRENT_LIST_DIR}/api_test.cpp)
  target_compile_options(api_tests PRIVATE -O0)
  target_link_libraries(api_tests PRIVATE fabricscope::fabricscope GTest::gmock GTest::gtest_main)
  gtest_discover_tests(api_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES TIMEOUT 300 LABELS api)
endif()
