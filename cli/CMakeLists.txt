find_package(CLI11 REQUIRED)

add_library(fabricscope_command_line STATIC)
fabricscope_sources(fabricscope_command_line framework)
target_link_libraries(fabricscope_command_line PUBLIC fabricscope_model PRIVATE CLI11::CLI11)
target_compile_definitions(fabricscope_command_line PRIVATE FABRICSCOPE_VERSION="${PROJECT_VERSION}")

if(FABRICSCOPE_LIVE)
  include(agent/Agent.cmake)
endif()
if(FABRICSCOPE_AGENT_ONLY)
  return()
endif()

# Each commands/NAME.cpp defines add_NAME_command; main calls them through this list.
file(GLOB commands CONFIGURE_DEPENDS commands/*.cpp commands/${live_folder}/*.cpp)
list(TRANSFORM commands REPLACE ".*/(.*)\\.cpp" "\\1")
list(SORT commands)
foreach(name ${commands})
  string(APPEND declarations "void add_${name}_command(Command& root);\n")
  string(APPEND calls "  add_${name}_command(root);\n")
endforeach()
configure_file(command_list.h.in command_list.h @ONLY)

add_executable(fabricscope main.cpp)
fabricscope_sources(fabricscope commands shared EXCEPT commands/live commands/without_live)
target_include_directories(fabricscope SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(fabricscope
  PRIVATE fabricscope_${live_folder}_commands fabricscope_${live_folder} fabricscope_command_line)

add_library(fabricscope_without_live_commands STATIC EXCLUDE_FROM_ALL)
fabricscope_sources(fabricscope_without_live_commands commands/without_live)

if(FABRICSCOPE_LIVE)
  add_library(fabricscope_live_commands STATIC)
  fabricscope_sources(fabricscope_live_commands commands/live)
  target_link_libraries(fabricscope_live_commands
    PRIVATE fabricscope_live fabricscope_hw fabricscope_command_line)
endif()
