find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)

fabricscope_library(model)
target_link_libraries(fabricscope_model
  PRIVATE nlohmann_json::nlohmann_json spdlog::spdlog ${CSV_LIBRARY})
