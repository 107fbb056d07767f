find_package(CLI11 REQUIRED)

add_library(fabricscope_command_line STATIC)
fabricscope_sources(fabricscope_command_line framework)
target_link_libraries(fabricscope_command_line PUBLIC fabricscope_model PRIVATE CLI11::CLI11)
target_compile_definitions(fabricscope_command_line PRIVATE FABRICSCOPE_VERSION="${PROJECT_VERSION}")

# Each commands/NAME.cpp defines add_NAME_command; main calls them through this list.
file(GLOB commands CONFIGURE_DEPENDS commands/*.cpp)
foreach(file ${commands})
  cmake_path(GET file STEM name)
  string(APPEND declarations "void add_${name}_command(Command& root);\n")
  string(APPEND calls "  add_${name}_command(root);\n")
endforeach()
configure_file(command_list.h.in command_list.h @ONLY)

add_executable(fabricscope main.cpp)
fabricscope_sources(fabricscope commands shared)
target_include_directories(fabricscope SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(fabricscope PRIVATE fabricscope_scenarios fabricscope_command_line)

add_executable(fabricscope-agent)
fabricscope_sources(fabricscope-agent agent)
target_link_libraries(fabricscope-agent PRIVATE fabricscope_hw fabricscope_command_line)
