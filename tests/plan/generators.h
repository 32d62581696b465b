#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

// Requests and policies as JSON text, from plain to hostile. Call the `any_` functions inside a property.
namespace cordon::test {

// From 0 to count - 1. A failing case shrinks toward 0, so the plainest choice comes first.
uint64_t any_below(uint64_t count);

// The parts that a property tightens are values, and the rest is JSON already.
struct ResourcesText {
  std::optional<int64_t> memory, pids, cpu_quota;
  std::optional<uint64_t> cpu_period;
  std::map<std::string, std::string> unified;
  std::string other_memory, other_cpu, others;

  [[nodiscard]] std::string json() const;
};

struct ProcessText {
  std::vector<std::string> env;
  std::optional<int64_t> oom_score, nice, open_files;
  std::string scheduler, other_rlimits, others;

  [[nodiscard]] std::string json() const;
};

struct MountText {
  std::string destination, type, source;
  std::vector<std::string> options;
  std::string id_maps;
};

struct ConfigText {
  ProcessText process;
  ResourcesText resources;
  std::vector<MountText> mounts;
  std::map<std::string, std::string> annotations;
  std::vector<std::string> masked_paths, read_only_paths;
  std::string other_linux, others;

  [[nodiscard]] std::string json() const;
};

// Above zero: small, large, or next to a ceiling.
int64_t any_amount();
std::string any_place();

ResourcesText any_resources();
ProcessText any_process();
ConfigText any_config();
std::string any_host_policy();

}  // namespace cordon::test
