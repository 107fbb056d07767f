# Writes the body of assets.h. usage: cmake -DWEB=DIR -DFILES=LIST -DD3=FILE -DNOTICES=LIST
#                                           -DOUTPUT=FILE -P embed_assets.cmake
function(embed name)
  string(APPEND entries "    {\"${name}\", ")
  foreach(path ${ARGN})
    file(READ ${path} text)
    string(APPEND entries "R\"embedded(${text})embedded\" ")
  endforeach()
  set(entries "${entries}\"\"sv},\n" PARENT_SCOPE)
endfunction()

embed(d3 ${D3})
embed(d3-licence ${NOTICES})
foreach(name ${FILES})
  embed(${name} ${WEB}/${name})
endforeach()

file(WRITE ${OUTPUT} "#include \"analysis/report/assets.h\"

std::span<const fabricscope::report::Asset> fabricscope::report::assets() {
  using namespace std::string_view_literals;
  static constexpr Asset all[] = {
${entries}  };
  return all;
}
")
