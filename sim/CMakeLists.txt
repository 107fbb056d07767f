# engine/ declares three of SimGrid's symbols by hand and works around this version's behaviour.
# Another version might link and give wrong times, so check that folder before changing this.
pkg_check_modules(SIMGRID REQUIRED IMPORTED_TARGET simgrid=3.32)

find_package(ZLIB REQUIRED)

fabricscope_library(sim EXCEPT traffic/chakra/decoder)
target_link_libraries(fabricscope_sim
  PUBLIC fabricscope_model PRIVATE PkgConfig::SIMGRID ZLIB::ZLIB fabricscope_chakra)

# The decoder of Chakra's records, which alone sees Protobuf.
add_library(fabricscope_chakra STATIC)
target_link_libraries(fabricscope_chakra PRIVATE fabricscope_model)
pkg_check_modules(PROTOBUF REQUIRED IMPORTED_TARGET protobuf)
find_program(PROTOC protoc REQUIRED)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${generated}/chakra_trace.pb.cc ${generated}/chakra_trace.pb.h
  COMMAND ${PROTOC} --cpp_out=${generated} -I ${CMAKE_CURRENT_SOURCE_DIR}/traffic/chakra/decoder
          chakra_trace.proto
  DEPENDS traffic/chakra/decoder/chakra_trace.proto)
add_custom_target(fabricscope_chakra_sources DEPENDS ${generated}/chakra_trace.pb.h)
add_dependencies(generated_sources fabricscope_chakra_sources)
add_dependencies(fabricscope_chakra fabricscope_chakra_sources)
set_source_files_properties(${generated}/chakra_trace.pb.cc PROPERTIES COMPILE_OPTIONS -w)
fabricscope_sources(fabricscope_chakra traffic/chakra/decoder)
target_sources(fabricscope_chakra PRIVATE ${generated}/chakra_trace.pb.cc)
target_include_directories(fabricscope_chakra SYSTEM PRIVATE ${generated})
target_link_libraries(fabricscope_chakra PRIVATE PkgConfig::PROTOBUF)
