#include "plan/plan.h"

namespace cordon::plan {
namespace {

std::string notice(std::string_view event, const std::string& ceiling_origin) {
  if (ceiling_origin.empty()) return cordon::format("cordon: {}\n", event);
  return cordon::format("cordon: {} ({})\n", event, ceiling_origin);
}

bool is_quiet(const harden::Container& container) { return container.invocation && container.invocation->is_quiet; }

}  // namespace

Plan::Plan(harden::Hardened<harden::Container> hardened) : hardened_(std::move(hardened)) {}

bool Plan::has_create_hooks() const {
  const spec::Hooks& hooks = hardened_->hooks;
  return !hooks.prestart.empty() || !hooks.create_runtime.empty() || !hooks.create_container.empty();
}

std::string Plan::deadline_notice() const {
  const auto* deadline = std::get_if<harden::Deadline>(&hardened_->lifetime);
  if (deadline == nullptr || is_quiet(*hardened_)) return {};
  return notice(cordon::format("the deadline of {} has passed", deadline->after_start.text()),
                deadline->ceiling_origin);
}

std::string Plan::memory_notice() const {
  return is_quiet(*hardened_) ? "" : plan::memory_notice(hardened_->limits, hardened_->is_sampled());
}

std::string memory_notice(const harden::Limits& limits, bool is_sampled) {
  return notice(
      cordon::format("the memory limit of {} was exceeded{}", limits.memory.text(), is_sampled ? " (sampled)" : ""),
      limits.memory_ceiling_origin);
}

}  // namespace cordon::plan
