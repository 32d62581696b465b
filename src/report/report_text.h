#pragma once

#include <span>

#include "base/page.h"
#include "report/report.h"

// Reports for people.
namespace cordon::report {

void show(Page& page, const Report& report);
void show_list(Page& page, std::span<const Report> reports);
void show(Page& page, const harden::Overrides& overrides);

std::string summary_line(const Report& report);
std::string cpus_text(uint64_t millicpus);  // "1.5"

// Each limit as it is enforced: "64 MiB", or "64 MiB, sampled".
struct LimitTexts {
  std::string memory, pids, cpus;
};
LimitTexts texts_of(const Limits& limits);

}  // namespace cordon::report
