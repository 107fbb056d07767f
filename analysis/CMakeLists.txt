find_package(Eigen3 REQUIRED NO_MODULE)
find_package(SQLite3 REQUIRED)
pkg_check_modules(BLISS REQUIRED IMPORTED_TARGET libbliss-cxx)

fabricscope_library(analysis)
target_link_libraries(fabricscope_analysis
  PUBLIC fabricscope_model PRIVATE Eigen3::Eigen SQLite::SQLite3 PkgConfig::BLISS)
include(report/report.cmake)
