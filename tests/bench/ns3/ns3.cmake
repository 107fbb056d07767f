# Optional: compares the flow model with packets in ns-3 (Debian's libns3-dev). Debian's pkg-config
# files for it are malformed, so the libraries are found one by one.
find_library(NS3_CORE ns3-core)
find_library(NS3_NETWORK ns3-network)
find_library(NS3_POINT_TO_POINT ns3-point-to-point)
if(NS3_CORE AND NS3_NETWORK AND NS3_POINT_TO_POINT)
  add_executable(ns3_bench EXCLUDE_FROM_ALL ${CMAKE_CURRENT_LIST_DIR}/ns3_bench.cpp)
  target_link_libraries(ns3_bench
    PRIVATE fabricscope_scenarios fmt::fmt ${NS3_POINT_TO_POINT} ${NS3_NETWORK} ${NS3_CORE})
endif()
