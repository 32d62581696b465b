#pragma once

#include "harden/container.h"
#include "harden/host_facts.h"
#include "harden/override.h"

// The rules that harden composes. Each records what it does not give as asked.
namespace cordon::harden {

// All of a process but its HOME, which depends on the mounts.
Process harden_process(const spec::Process& requested, const ProcessFacts& facts, Overrides& overrides);

Result<Deadline> harden_deadline(const spec::Spec& spec, const policy::HostPolicy& policy, Overrides& overrides);
Result<Namespaces> harden_namespaces(const spec::Spec& spec, Overrides& overrides);

// The root, the caller's mounts and the masks, before scratch space is added.
Result<FileSystem> harden_file_system(const spec::Spec& spec, const policy::HostPolicy& policy, const HostFacts& facts,
                                      Overrides& overrides);

// Adds the default scratch folders around the caller's mounts. Gives the HOME that the process is to have.
std::string add_scratch_space(FileSystem& file_system, const spec::Process& process, const HostFacts& facts);

// The exceptions that the invoker of `cordon` may make, to a container that has its deadline.
void apply_invocation(const spec::Invocation& requested, const policy::HostPolicy& policy, const ProcessFacts& facts,
                      Container& container, Overrides& overrides);

// Sizes every tmpfs, so that filling them all leaves the workload memory to run in.
void share_memory(FileSystem& file_system, Bytes memory_limit, Overrides& overrides);

}  // namespace cordon::harden
