find_package(Eigen3 REQUIRED NO_MODULE)

fabricscope_library(scenarios EXCEPT live without_live)
target_link_libraries(fabricscope_scenarios
  PUBLIC fabricscope_topologies fabricscope_analysis fabricscope_sim PRIVATE Eigen3::Eigen)

# Either is a library of its own, so that switching FABRICSCOPE_LIVE compiles nothing else again.
add_library(fabricscope_without_live STATIC EXCLUDE_FROM_ALL)
fabricscope_sources(fabricscope_without_live without_live)
target_link_libraries(fabricscope_without_live PUBLIC fabricscope_scenarios)

if(FABRICSCOPE_LIVE)
  add_library(fabricscope_live STATIC)
  fabricscope_sources(fabricscope_live live)
  target_link_libraries(fabricscope_live PUBLIC fabricscope_scenarios PRIVATE fabricscope_hw)
endif()
