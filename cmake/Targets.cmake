# fabricscope_sources(TARGET FOLDER... [EXCEPT PATH...])
# Adds every .cpp file below the given folders to a target. A unity build compiles each folder as
# one unit, so file-local names must be unique within their folder.
function(fabricscope_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" EXCEPT)
  list(TRANSFORM given_UNPARSED_ARGUMENTS APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${patterns})
  foreach(path ${given_EXCEPT})
    list(FILTER sources EXCLUDE REGEX "^${path}(/|$)")
  endforeach()
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "${target}_${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  target_sources(${target} PRIVATE ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(${target} PRIVATE fmt::fmt)
endfunction()

# fabricscope_library(NAME [EXCEPT PATH...])
# Makes the static library fabricscope_NAME from the current folder.
function(fabricscope_library name)
  add_library(fabricscope_${name} STATIC)
  fabricscope_sources(fabricscope_${name} ${CMAKE_CURRENT_SOURCE_DIR} ${ARGN})
endfunction()

# Generated files that must exist before clang-tidy runs hang on this target.
add_custom_target(generated_sources)
