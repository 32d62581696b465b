#include "harden/source_id_map.h"

#include <linux/sched.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/text.h"

namespace cordon::harden {
namespace {

using Asked = enum spec::MountOptions::IdMap;

constexpr uint32_t kNoId = UINT32_MAX;

// An empty map changes nothing.
uint32_t translate(uint32_t id, const std::vector<IdRange>& map, uint32_t IdRange::*from, uint32_t IdRange::*to) {
  for (const IdRange& range : map) {
    if (id >= range.*from && id - range.*from < range.count) return range.*to + (id - range.*from);
  }
  return map.empty() ? id : kNoId;
}

uint32_t outward(uint32_t id, const std::vector<IdRange>& map) {
  return translate(id, map, &IdRange::inside, &IdRange::outside);
}

uint32_t inward(uint32_t id, const std::vector<IdRange>& map) {
  return translate(id, map, &IdRange::outside, &IdRange::inside);
}

// Every other id stays as it is, because a file with an unmapped owner or group cannot be written or renamed.
std::vector<IdRange> swap_of(uint32_t one, uint32_t other) {
  if (one == other) return {{0, 0, kNoId}};
  const uint32_t low = std::min(one, other);
  const uint32_t high = std::max(one, other);
  std::vector<IdRange> map{{0, 0, low},
                           {low, high, 1},
                           {low + 1, low + 1, high - low - 1},
                           {high, low, 1},
                           {high + 1, high + 1, kNoId - high - 1}};
  std::erase_if(map, [](const IdRange& range) { return range.count == 0; });
  return map;
}

// The one group is mapped inward, as mapping all of the process's for each mount would cost their product.
bool is_member(const spec::Spec& spec, const spec::User& user, uint32_t group) {
  return user.gid == group || std::ranges::count(spec.process.user.groups, inward(group, spec.gid_mappings)) != 0;
}

// Whether the process needs no map to do what the mount is for.
bool is_open_to(const spec::Spec& spec, const spec::User& user, const SourceFacts& facts, bool writable) {
  const uint32_t wanted = (facts.mode >> 6) & (writable ? 07 : 05);
  const uint32_t granted = is_member(spec, user, facts.group) ? facts.mode >> 3 : facts.mode;
  return (granted & wanted) == wanted;
}

std::string remedy_for(const spec::Spec& spec, const SourceFacts& facts) {
  const uint32_t uid = inward(facts.owner, spec.uid_mappings);
  const uint32_t gid = inward(facts.group, spec.gid_mappings);
  if (uid != kNoId && gid != kNoId) return cordon::format("run as the source's owner, with --user {}:{}", uid, gid);
  return cordon::format("run as the source's owner, with --userns host --user {}:{}", facts.owner, facts.group);
}

std::optional<IdMap> swap_map(const spec::Spec& spec, const spec::User& user, const SourceFacts& facts, bool writable) {
  if (!facts.may_map_ids || facts.verdict.kind > SourceClass::kOrdinary || facts.owner == user.uid) return std::nullopt;
  // Root's files go to nobody else, whether that is the host's root or the container's.
  if (facts.owner == 0 || facts.owner == outward(0, spec.uid_mappings)) return std::nullopt;
  const bool is_open = is_open_to(spec, user, facts, writable);
  if (is_open && !writable && !S_ISDIR(facts.mode)) return std::nullopt;
  const bool is_root_group = facts.group == 0 || facts.group == outward(0, spec.gid_mappings);
  return IdMap{.uids = swap_of(facts.owner, user.uid),
               .gids = swap_of(is_root_group ? user.gid : facts.group, user.gid),
               .remedy = writable && !is_open ? remedy_for(spec, facts) : ""};
}

// Whether the map hands the process files of the host's root that it would not have without.
bool lifts(const IdMap& map, const spec::Spec& spec, const spec::User& user, SourceClass kind) {
  if (kind > SourceClass::kEngineFile) return true;
  // An engine maps its own volumes so, for the root of a container with a user namespace.
  const bool is_engines = kind == SourceClass::kEngineVolume || kind == SourceClass::kEngineFile;
  const uint32_t uid = outward(0, map.uids);
  const uint32_t gid = outward(0, map.gids);
  return (uid != 0 && uid == user.uid && !(is_engines && uid == outward(0, spec.uid_mappings))) ||
         (gid != 0 && is_member(spec, user, gid) && !(is_engines && gid == outward(0, spec.gid_mappings)));
}

}  // namespace

std::optional<spec::User> user_on_host(const spec::Spec& spec) {
  if (spec.uid_mappings.empty() && spec.find_namespace(CLONE_NEWUSER) != nullptr) return std::nullopt;
  spec::User user{.uid = outward(spec.process.user.uid, spec.uid_mappings),
                  .gid = outward(spec.process.user.gid, spec.gid_mappings)};
  if (user.uid == kNoId || user.gid == kNoId) return std::nullopt;
  return user;
}

Result<std::optional<IdMap>> choose_id_map(const spec::Spec& spec, size_t index, const SourceFacts& facts,
                                           bool writable, Overrides& overrides) {
  const spec::Mount& mount = spec.mounts[index];
  const std::optional<spec::User> user = user_on_host(spec);
  if (mount.options.id_map != Asked::kNone) {
    IdMap map{.uids = mount.uid_mappings.empty() ? spec.uid_mappings : mount.uid_mappings,
              .gids = mount.gid_mappings.empty() ? spec.gid_mappings : mount.gid_mappings,
              .covers_submounts = mount.options.id_map == Asked::kAll,
              .remedy = "leave out the mount's own id map, or " + remedy_for(spec, facts)};
    if (map.uids.empty() || map.gids.empty()) {
      return fail("mounts[{}].options: map the ids of {}: no map is given; set its uidMappings and gidMappings", index,
                  quote(mount.source));
    }
    if (user && !lifts(map, spec, *user, facts.verdict.kind)) return map;
    overrides.push_back({Clause::kHost, cordon::format("mounts[{}].uidMappings", index), "an id map of its own",
                         "not applied", "it could hand the files of the host's root or system to another user"});
  }
  if (!user) return std::nullopt;
  return swap_map(spec, *user, facts, writable);
}

}  // namespace cordon::harden
