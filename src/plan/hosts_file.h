#pragma once

#include <string>
#include <string_view>

namespace cordon::plan {

// The engine maps the hostname to an address that the workload cannot reach. This maps it to loopback instead.
std::string with_loopback_hostname(std::string_view hosts, std::string_view hostname);

}  // namespace cordon::plan
