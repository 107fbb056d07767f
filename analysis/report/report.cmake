# Embeds the page's own files and D3, with its licence, so that a report needs nothing beside it.
find_package(ZLIB REQUIRED)
find_package(Boost REQUIRED)
find_file(FABRICSCOPE_D3 d3.min.js PATHS /usr/share/nodejs/d3/dist NO_DEFAULT_PATH REQUIRED
          DOC "The bundle of D3 version 5")
set(notices d3 d3-ease d3-geo d3-scale-chromatic d3-voronoi)
list(TRANSFORM notices REPLACE ".+" "/usr/share/doc/node-\\0/copyright")
set(FABRICSCOPE_D3_NOTICES "${notices}" CACHE STRING "The licence files of that bundle")

set(web ${CMAKE_CURRENT_LIST_DIR}/web)
file(GLOB_RECURSE web_files CONFIGURE_DEPENDS RELATIVE ${web} ${web}/*.js ${web}/*.css ${web}/*.html)
list(TRANSFORM web_files PREPEND ${web}/ OUTPUT_VARIABLE web_paths)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/generated/report_assets.cpp)
set(embed_script ${CMAKE_CURRENT_LIST_DIR}/embed_assets.cmake)
add_custom_command(OUTPUT ${embedded} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DWEB=${web} "-DFILES=${web_files}" -DD3=${FABRICSCOPE_D3}
          "-DNOTICES=${FABRICSCOPE_D3_NOTICES}" -DOUTPUT=${embedded} -P ${embed_script}
  DEPENDS ${embed_script} ${web_paths} ${FABRICSCOPE_D3} ${FABRICSCOPE_D3_NOTICES})

target_sources(fabricscope_analysis PRIVATE ${embedded})
target_link_libraries(fabricscope_analysis PRIVATE ZLIB::ZLIB Boost::headers)
