#pragma once

#include "json/reader.h"
#include "json/writer.h"
#include "report/report.h"

namespace cordon::report {

// With no newline at its end.
std::string encode(const Report& report, json::Writer::Layout layout = json::Writer::Layout::kCompact);

// Ignores the keys that a later release added, and refuses a later schema_version.
Result<Report> decode(std::string_view text);

// Each writes or reads one JSON value, for the documents that hold these too.
void write(json::Writer& out, const Report& report);
void write(json::Writer& out, const Limits& limits);
void write(json::Writer& out, const harden::Overrides& overrides);
void write(json::Writer& out, const std::vector<Workspace>& workspaces);
harden::Overrides read_overrides(json::Value list);
std::vector<Workspace> read_workspaces(json::Value list);

}  // namespace cordon::report
