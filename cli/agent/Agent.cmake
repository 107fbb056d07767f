# The agent is one file that needs only a glibc of 2.34 or later. So it is linked from archives
# alone, and not through the targets of its libraries, which name shared ones.
add_library(fabricscope_agent_main OBJECT)
fabricscope_sources(fabricscope_agent_main agent)
target_link_libraries(fabricscope_agent_main PRIVATE fabricscope_hw fabricscope_command_line)

pkg_check_modules(AGENT REQUIRED grpc++ protobuf)
set(archives ${AGENT_STATIC_LIBRARIES})
list(REMOVE_DUPLICATES archives)
list(REMOVE_ITEM archives dl rt pthread)
list(TRANSFORM archives REPLACE "(.+)" "-l:lib\\1.a")
set(own_archives fabricscope_command_line fabricscope_hw fabricscope_protocol fabricscope_model)

add_executable(fabricscope-agent $<TARGET_OBJECTS:fabricscope_agent_main>)
add_dependencies(fabricscope-agent ${own_archives})
list(TRANSFORM own_archives REPLACE "(.+)" "$<TARGET_FILE:\\1>")
target_link_libraries(fabricscope-agent
  PRIVATE -Wl,--start-group ${own_archives} ${archives} -Wl,--end-group)
# CANN brings a libstdc++ of its own, and must not bind to ours.
target_link_options(fabricscope-agent
  PRIVATE -static-libstdc++ -static-libgcc -Wl,--gc-sections -Wl,--exclude-libs,ALL -s)

# The copyright files of the Debian packages whose code is in it.
set(notices ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/fabricscope-agent.notices)
file(WRITE ${notices} "fabricscope-agent holds code from these Debian packages.\n")
foreach(package libgrpc-dev libprotobuf-dev libabsl-dev libc-ares-dev libre2-dev libssl-dev
                zlib1g-dev libfmt-dev libspdlog-dev libcli11-dev nlohmann-json3-dev libutfcpp-dev
                libibverbs-dev libstdc++-12-dev)
  file(READ ${CMAKE_SYSROOT}/usr/share/doc/${package}/copyright text)
  file(APPEND ${notices} "\n==== ${package} ====\n\n${text}")
endforeach()
foreach(licence Apache-2.0 GPL-3)
  file(READ /usr/share/common-licenses/${licence} text)
  file(APPEND ${notices} "\n==== ${licence} ====\n\n${text}")
endforeach()
