#pragma once

#include <array>
#include <string>

#include "cli/command_line.h"
#include "spec/process.h"
#include "spec/resources.h"

// What runc's flags ask for.
namespace cordon::cli {

// Absolute.
Result<std::string> bundle_folder(const Arguments& arguments);

// The file that a flag names, or stdin for "-".
Result<std::string> read_request(std::string_view flag, const std::string& path);

// The container's own process, changed by the flags and the command of `exec`.
Result<spec::Process> process_from_flags(spec::Process process, const Arguments& arguments);

// The last five are accepted and not applied.
inline constexpr auto kUpdateFlags = std::to_array<Flag>({
    {"resources", 'r', "FILE", "linux.resources as JSON; - for stdin"},
    {"memory", 0, "SIZE", "the memory limit; -1 for the ceiling"},
    {"memory-reservation", 0, "SIZE", "the soft memory limit"},
    {"pids-limit", 0, "N", "the most processes and threads; -1 for the ceiling"},
    {"cpu-quota", 0, "MICROSECONDS", "CPU time in each period; -1 for the ceiling"},
    {"cpu-period", 0, "MICROSECONDS", "the length of a period"},
    {"cpu-share", 0, "N", "the CPU weight"},
    {"cpu-idle", 0, "0|1", "run only when the host is idle"},
    {"cpuset-cpus", 0, "LIST", "the CPUs to use"},
    {"cpuset-mems", 0, "LIST", "the memory nodes to use"},
    {"blkio-weight", 0, "N", "the I/O weight"},
    {"memory-swap", 0, "SIZE", ""},
    {"cpu-burst", 0, "MICROSECONDS", ""},
    {"cpu-rt-runtime", 0, "MICROSECONDS", ""},
    {"cpu-rt-period", 0, "MICROSECONDS", ""},
    {"kernel-memory", 0, "SIZE", ""},
    {"kernel-memory-tcp", 0, "SIZE", ""},
    {"l3-cache-schema", 0, "TEXT", ""},
    {"mem-bw-schema", 0, "TEXT", ""},
});

// Flags take precedence over the file of --resources.
Result<spec::Resources> requested_resources(const Arguments& arguments);

}  // namespace cordon::cli
