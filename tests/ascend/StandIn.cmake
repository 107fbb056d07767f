# Stand-ins for CANN's libraries and for hccn_tool, in tests/bin/ascend. They send real packets.
if(FABRICSCOPE_LIVE)
  set(folder ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ascend)
  add_library(rping_stand_in MODULE ${CMAKE_CURRENT_LIST_DIR}/rping.cpp)
  target_include_directories(rping_stand_in PRIVATE ${PROJECT_SOURCE_DIR})
  set_target_properties(rping_stand_in PROPERTIES OUTPUT_NAME hcomm LIBRARY_OUTPUT_DIRECTORY ${folder})
  add_custom_command(TARGET rping_stand_in POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E create_symlink libhcomm.so ${folder}/libascendcl.so)

  add_executable(hccn_tool ${CMAKE_CURRENT_LIST_DIR}/hccn_tool.cpp)
  target_link_libraries(hccn_tool PRIVATE fabricscope_hw)
  set_target_properties(hccn_tool PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder})
  if(CMAKE_CROSSCOMPILING)
    set_target_properties(hccn_tool PROPERTIES SUFFIX .emulated)
    list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "' '" emulator)
    file(GENERATE OUTPUT ${folder}/hccn_tool
      CONTENT "#!/bin/sh\nexec '${emulator}' -0 \"$0\" '$<TARGET_FILE:hccn_tool>' \"$@\"\n"
      FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  endif()

  add_dependencies(hw_tests rping_stand_in hccn_tool)
endif()
