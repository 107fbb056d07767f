pkg_check_modules(SIMGRID REQUIRED IMPORTED_TARGET simgrid)

fabricscope_library(sim)
target_link_libraries(fabricscope_sim PUBLIC fabricscope_model PRIVATE PkgConfig::SIMGRID)
