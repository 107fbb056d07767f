cmake_minimum_required(VERSION 3.16)
project(ping_list LANGUAGES CXX)

find_package(fabricscope 1 REQUIRED)

add_executable(ping_list main.cpp)
target_link_libraries(ping_list PRIVATE fabricscope::fabricscope)
