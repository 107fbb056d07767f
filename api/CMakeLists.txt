# The installed library. It exports the headers' names alone, so the insides stay free to change.
add_library(fabricscope_api SHARED)
fabricscope_sources(fabricscope_api src)
add_library(fabricscope::fabricscope ALIAS fabricscope_api)
target_include_directories(fabricscope_api PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(fabricscope_api INTERFACE cxx_std_17)
target_link_libraries(fabricscope_api PRIVATE fabricscope_scenarios)
target_link_options(fabricscope_api PRIVATE -Wl,--exclude-libs,ALL)
# A sanitizer's runtime comes with the program.
target_link_options(fabricscope_api PRIVATE $<$<NOT:$<CONFIG:Sanitize,Threads>>:-Wl,--no-undefined>)
set_target_properties(fabricscope_api PROPERTIES
  OUTPUT_NAME fabricscope EXPORT_NAME fabricscope VERSION ${PROJECT_VERSION} SOVERSION 1
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

# Users build the examples against the installed package; here they are a target for the linter.
file(GLOB examples CONFIGURE_DEPENDS example/*.cpp)
add_library(api_examples OBJECT EXCLUDE_FROM_ALL ${examples})
target_link_libraries(api_examples PRIVATE fabricscope::fabricscope)
set_target_properties(api_examples PROPERTIES UNITY_BUILD OFF)
