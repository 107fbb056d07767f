# engine/ declares three of SimGrid's symbols by hand and works around this version's behaviour.
# Another version might link and give wrong times, so check that folder before changing this.
pkg_check_modules(SIMGRID REQUIRED IMPORTED_TARGET simgrid=3.32)

fabricscope_library(sim)
target_link_libraries(fabricscope_sim PUBLIC fabricscope_model PRIVATE PkgConfig::SIMGRID)
