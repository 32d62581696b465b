#pragma once

#include <optional>

#include "harden/bind.h"

namespace cordon::harden {

// The process's uid and gid on the host. Nothing when it joins a user namespace whose maps the Spec leaves out.
std::optional<spec::User> user_on_host(const spec::Spec& spec);

// The caller's own map for spec.mounts[index] where that is safe; else one that swaps the source's owner and the
// process's user, where they differ.
Result<std::optional<IdMap>> choose_id_map(const spec::Spec& spec, size_t index, const SourceFacts& facts,
                                           bool writable, Overrides& overrides);

}  // namespace cordon::harden
