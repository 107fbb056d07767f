find_package(OpenSSL REQUIRED)
pkg_check_modules(GRPC REQUIRED IMPORTED_TARGET grpc++)
pkg_check_modules(PROTOBUF REQUIRED IMPORTED_TARGET protobuf)
# Only its header: the host's own library is loaded at run time.
pkg_check_modules(IBVERBS REQUIRED libibverbs)
pkg_check_modules(PROMETHEUS REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)
find_program(PROTOC protoc REQUIRED)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(protocol_sources ${generated}/agent.pb.cc ${generated}/agent.grpc.pb.cc)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${protocol_sources} ${generated}/agent.pb.h ${generated}/agent.grpc.pb.h
  COMMAND ${PROTOC} --cpp_out=${generated} --grpc_out=${generated}
          --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN} -I ${CMAKE_CURRENT_SOURCE_DIR}/control agent.proto
  DEPENDS control/agent.proto)
add_custom_target(fabricscope_protocol_sources DEPENDS ${generated}/agent.pb.h)
add_dependencies(generated_sources fabricscope_protocol_sources)

add_library(fabricscope_protocol STATIC ${protocol_sources})
add_dependencies(fabricscope_protocol fabricscope_protocol_sources)
set_target_properties(fabricscope_protocol PROPERTIES UNITY_BUILD OFF)
target_compile_options(fabricscope_protocol PRIVATE -w)
target_include_directories(fabricscope_protocol SYSTEM PUBLIC ${generated})
target_link_libraries(fabricscope_protocol PUBLIC PkgConfig::PROTOBUF PRIVATE PkgConfig::GRPC)

fabricscope_library(hw)
target_link_libraries(fabricscope_hw
  PUBLIC fabricscope_model fabricscope_protocol Threads::Threads
  PRIVATE PkgConfig::GRPC PkgConfig::PROMETHEUS PkgConfig::HTTPLIB OpenSSL::Crypto)
