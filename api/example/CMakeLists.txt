cmake_minimum_required(VERSION 3.16)
project(fabricscope_examples LANGUAGES CXX)

find_package(fabricscope 1 REQUIRED)

foreach(example ping_list link_results time_traffic run_scenario discover hccl_layers own_backend)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE fabricscope::fabricscope)
endforeach()
