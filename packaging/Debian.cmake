set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "fabricscope maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(CPACK_DEBIAN_CLI_PACKAGE_NAME fabricscope)
set(CPACK_DEBIAN_CLI_PACKAGE_RECOMMENDS "fabricscope-agent, openssh-client")
set(CPACK_DEBIAN_CLI_DESCRIPTION "The simulator, probe planner, solver and live controller.")

set(CPACK_DEBIAN_AGENT_PACKAGE_NAME fabricscope-agent)
set(CPACK_DEBIAN_AGENT_PACKAGE_RECOMMENDS "ibverbs-providers, ethtool")
set(CPACK_DEBIAN_AGENT_DESCRIPTION "The probing agent, for each host of a cluster.")

set(CPACK_DEBIAN_API_PACKAGE_NAME libfabricscope-dev)
set(CPACK_DEBIAN_API_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_API_DESCRIPTION "The C++ library for planning and diagnosis, with its header.")

include(CPack)
