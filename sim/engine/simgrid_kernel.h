#pragma once

#include <simgrid/forward.h>

#include <span>
#include <utility>

/// The process's one SimGrid engine, started on first use. Every workaround for SimGrid 3.32 is
/// in this folder, and no other includes SimGrid.
namespace fabricscope::simgrid_kernel {

/// Moves SimGrid's clock to its own next event, or by `limit_s` if that is sooner. Returns the time
/// that passed.
double step(double limit_s);

/// A link without latency, which lives as long as the process.
simgrid::s4u::Link* create_link(double bytes_per_second);
/// Returns two hosts, between which the next transfer takes these links.
std::pair<simgrid::s4u::Host*, simgrid::s4u::Host*> stage_route(
    std::span<simgrid::s4u::Link* const> links);
simgrid::kernel::resource::Model& network_model();

}  // namespace fabricscope::simgrid_kernel
