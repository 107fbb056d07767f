# The installed library. It exports the header's names alone, so the insides stay free to change.
add_library(fabricscope_api SHARED fabricscope.cpp)
add_library(fabricscope::fabricscope ALIAS fabricscope_api)
target_include_directories(fabricscope_api PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(fabricscope_api INTERFACE cxx_std_17)
target_link_libraries(fabricscope_api PRIVATE fabricscope_topologies fabricscope_analysis fmt::fmt)
target_link_options(fabricscope_api PRIVATE -Wl,--exclude-libs,ALL -Wl,--no-undefined)
set_target_properties(fabricscope_api PROPERTIES
  OUTPUT_NAME fabricscope EXPORT_NAME fabricscope VERSION ${PROJECT_VERSION} SOVERSION 1
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON UNITY_BUILD OFF)

# Users build the example against the installed package; here it is a target for the linter.
add_library(api_example OBJECT EXCLUDE_FROM_ALL example/main.cpp)
target_link_libraries(api_example PRIVATE fabricscope::fabricscope)
