#include "harden/bind.h"

#include <linux/mount.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/path.h"
#include "base/text.h"
#include "harden/source_guards.h"
#include "harden/source_id_map.h"

namespace cordon::harden {
namespace {

bool is_engine_destination(std::string_view destination) {
  return destination == "/etc/hosts" || destination == "/etc/hostname" || destination == "/etc/resolv.conf" ||
         destination == "/run/.containerenv";
}

bool asks_read_only(const spec::Mount& mount) { return (mount.options.attributes & MOUNT_ATTR_RDONLY) != 0; }

void record_read_only(const spec::Mount& mount, const SourceFacts& facts, const std::string& field,
                      Overrides& overrides) {
  Override entry{Clause::kHost, field + ".options", "rw", "ro", facts.verdict.reason};
  if (is_engine_destination(mount.destination)) {
    entry.clause = Clause::kRoot;
    entry.reason = mount.destination + " is part of the read-only root";
  } else if (facts.is_git_metadata) {
    entry.clause = Clause::kGit;
    entry.reason = "the source is part of a repository's metadata";
  }
  overrides.push_back(std::move(entry));
}

void record_guards(const Bind& bind, const std::string& field, Overrides& overrides) {
  const auto record = [&](Guard::Kind kind, Clause clause, const char* effect, const char* reason) {
    const auto fits = [&](const Guard& guard) { return guard.kind == kind && guard.clause == clause; };
    const auto count = std::ranges::count_if(bind.guards, fits);
    if (count == 0) return;
    std::string paths = quote(path::join(bind.destination, std::ranges::find_if(bind.guards, fits)->path));
    if (count > 1) paths += cordon::format(" and {} more", count - 1);
    overrides.push_back({clause, field + ".source", "all of " + quote(bind.source), paths + " " + effect, reason});
  };
  record(Guard::Kind::kReadOnly, Clause::kGit, "read-only", "the host's git trusts repository metadata");
  record(Guard::Kind::kReadOnly, Clause::kHost, "read-only", "a system folder of the host is mounted there");
  record(Guard::Kind::kMask, Clause::kHost, "masked",
         "sockets, FIFOs, engines' state and folders that were not searched stay out of reach");
}

}  // namespace

bool is_writable(const spec::Mount& mount, const Verdict& verdict) {
  return verdict.kind <= SourceClass::kOrdinary && !asks_read_only(mount) && !is_engine_destination(mount.destination);
}

bool allows_socket(const policy::HostPolicy& policy, std::string_view path) {
  // Links in an entry are not followed, as a workload may have made them. /var/run is the one that everybody writes.
  return std::ranges::any_of(policy.allowed_sockets, [&](std::string_view entry) {
    return entry == path || (entry.starts_with("/var/run/") && entry.substr(std::string_view("/var").size()) == path);
  });
}

Result<> check_source(const spec::Spec& spec, size_t index, const SourceFacts& facts) {
  if (facts.verdict.kind != SourceClass::kRefused) return {};
  const spec::Mount& mount = spec.mounts[index];
  const std::string alias = facts.resolved == mount.source ? "" : cordon::format(" ({})", quote(facts.resolved));
  return fail("mounts[{}].source: refuse to mount {}{} on {}: it {}; mount only the files that the workload needs",
              index, quote(mount.source), alias, quote(mount.destination), facts.verdict.reason);
}

Result<Bind> harden_bind(const spec::Spec& spec, size_t index, const SourceFacts& facts,
                         const policy::HostPolicy& policy, Overrides& overrides) {
  TRY(check_source(spec, index, facts));
  const spec::Mount& mount = spec.mounts[index];
  const std::string field = cordon::format("mounts[{}]", index);
  Bind bind{index, facts.resolved, mount.destination, S_ISDIR(facts.mode), mount.options.attributes};

  if (facts.verdict.kind == SourceClass::kSocket && !allows_socket(policy, facts.resolved)) {
    bind.is_masked = true;
    bind.attributes = MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID;
    overrides.push_back({Clause::kHost, field + ".source", quote(mount.source), "masked",
                         cordon::format("{}, and {} does not allow this one", facts.verdict.reason, policy.path)});
    return bind;
  }

  bind.attributes |= MOUNT_ATTR_NOSUID | (facts.verdict.kind == SourceClass::kDevice ? 0 : MOUNT_ATTR_NODEV);
  if (!mount.options.loosening.empty()) {
    overrides.push_back({Clause::kHost, field + ".options", join(mount.options.loosening, ","), "nosuid,nodev,rprivate",
                         "a host mount gives no privilege, no device and no later mount"});
  }
  // A device, socket or FIFO still takes data through a read-only mount; only its inode is safe from change.
  const bool writable = is_writable(mount, facts.verdict) && !facts.is_git_metadata;
  if (!writable) bind.attributes |= MOUNT_ATTR_RDONLY;
  if (!writable && !asks_read_only(mount)) record_read_only(mount, facts, field, overrides);

  TRY(in_context(field + ".source", arrange_guards(facts.guards, bind)));
  record_guards(bind, field, overrides);
  TRY_ASSIGN(bind.id_map, choose_id_map(spec, index, facts, writable, overrides));
  return bind;
}

}  // namespace cordon::harden
