#pragma once

#include "json/writer.h"
#include "report/report.h"

namespace cordon::report {

// With no newline at its end.
std::string encode(const Report& report, json::Writer::Layout layout = json::Writer::Layout::kCompact);

// Ignores the keys that a later release added, and refuses a later schema_version.
Result<Report> decode(std::string_view text);

// Each writes one JSON value, for the documents that hold these too.
void write(json::Writer& out, const Report& report);
void write(json::Writer& out, const Limits& limits);
void write(json::Writer& out, const harden::Overrides& overrides);

}  // namespace cordon::report
