# Three components: cli (the program and its manual), agent (for cluster hosts) and api.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Installs a program with the man page and the completion that it generates of itself.
function(fabricscope_install_program target component)
  set(folder ${PROJECT_BINARY_DIR}/share)
  add_custom_command(OUTPUT ${folder}/${target}.1.gz ${folder}/${target}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
    COMMAND ${target} --generate man | gzip -9n > ${folder}/${target}.1.gz
    COMMAND ${target} --generate bash > ${folder}/${target}
    DEPENDS ${target})
  add_custom_target(${target}_manual ALL DEPENDS ${folder}/${target}.1.gz)
  install(TARGETS ${target} COMPONENT ${component})
  install(FILES ${folder}/${target}.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1
          COMPONENT ${component})
  install(FILES ${folder}/${target} DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
          COMPONENT ${component})
endfunction()

fabricscope_install_program(fabricscope cli)
install(FILES README.md packaging/prometheus-alerts.yml packaging/grafana-dashboard.json
        TYPE DOC COMPONENT cli)
install(DIRECTORY docs TYPE DOC COMPONENT cli PATTERN "*.py" EXCLUDE)
# The manual leaves each part's method to the notes beside its code.
file(GLOB_RECURSE notes RELATIVE ${PROJECT_SOURCE_DIR}
     analysis/README.md hw/README.md sim/README.md topologies/README.md)
foreach(note ${notes})
  cmake_path(GET note PARENT_PATH folder)
  install(FILES ${note} DESTINATION ${CMAKE_INSTALL_DOCDIR}/${folder} COMPONENT cli)
endforeach()
# The program holds D3 for its reports, and so must carry D3's licences.
foreach(notice ${FABRICSCOPE_D3_NOTICES})
  cmake_path(GET notice PARENT_PATH folder)
  cmake_path(GET folder FILENAME name)
  install(FILES ${notice} DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences/${name} COMPONENT cli)
endforeach()
# The manual's commands name the examples by these paths.
install(DIRECTORY topologies/examples DESTINATION ${CMAKE_INSTALL_DOCDIR}/topologies COMPONENT cli)
install(DIRECTORY scenarios/examples scenarios/studies scenarios/workloads
        DESTINATION ${CMAKE_INSTALL_DOCDIR}/scenarios COMPONENT cli)

if(FABRICSCOPE_LIVE)
  fabricscope_install_program(fabricscope-agent agent)
  install(FILES packaging/fabricscope-agent.service DESTINATION lib/systemd/system COMPONENT agent)
  install(FILES ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/fabricscope-agent.notices
          DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/fabricscope-agent COMPONENT agent)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/fabricscope)
install(TARGETS fabricscope_api EXPORT fabricscope COMPONENT api)
install(DIRECTORY api/include/ TYPE INCLUDE COMPONENT api)
install(DIRECTORY api/example DESTINATION ${CMAKE_INSTALL_DOCDIR}/api COMPONENT api)
install(EXPORT fabricscope NAMESPACE fabricscope:: FILE fabricscope-config.cmake
        DESTINATION ${package_folder} COMPONENT api)
write_basic_package_version_file(fabricscope-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/fabricscope-config-version.cmake DESTINATION ${package_folder}
        COMPONENT api)
