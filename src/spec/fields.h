#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "json/reader.h"
#include "spec/spec.h"

// What the files of this layer share. Each records a fault in the document and carries on.
namespace cordon::spec {

using Strings = std::vector<std::string>;

struct Choice {
  std::string_view name;
  int number = 0;
};

// The number of the choice that a required string names.
int choose(json::Value value, std::span<const Choice> choices);

template <class Enum>
constexpr Choice choice(std::string_view name, Enum value) {
  return {name, static_cast<int>(value)};
}

// These four are required.
uint32_t read_id(json::Value value);
std::string read_absolute_path(json::Value value);
std::string read_host_path(json::Value value, std::string_view bundle);
std::string read_variable(json::Value value);

std::vector<IdRange> read_id_mappings(json::Value value);
std::vector<unsigned> read_cpu_list(json::Value value);

// Checks the type of a field that Cordon does not apply, and notes it if it asks for anything.
template <class T>
void note_unapplied(json::Value value, Strings& unapplied) {
  if (value.get<T>() != T{}) unapplied.push_back(value.path());
}

Process read_process(json::Value value);
MountOptions read_mount_options(json::Value value);
Resources read_resources(json::Value value);
std::optional<SeccompProfile> read_seccomp(json::Value value, Strings& unapplied);
void read_linux(json::Value value, Spec& spec);

}  // namespace cordon::spec
