find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)

fabricscope_library(model)
# The agent links neither a shared spdlog nor the functions that need libcsv.
target_compile_options(fabricscope_model PRIVATE -ffunction-sections -fdata-sections)
target_link_libraries(fabricscope_model
  PRIVATE nlohmann_json::nlohmann_json spdlog::spdlog_header_only ${CSV_LIBRARY})
