#include "harden/source_guards.h"

#include <linux/mount.h>

#include <algorithm>
#include <set>

#include "base/path.h"
#include "base/text.h"

namespace cordon::harden {
namespace {

// Every folder above a guard is pinned, so a deep one costs by the square of its depth.
constexpr Bytes kMostPathText = mebibytes(8);

// Puts all that is in a folder right after it, and of two guards on one path the stronger first.
bool comes_before(const Guard* left, const Guard* right) {
  if (left->path == right->path) return left->kind < right->kind;
  const auto rank = [](char letter) { return letter == '/' ? 0 : static_cast<unsigned char>(letter); };
  return std::ranges::lexicographical_compare(left->path, right->path, {}, rank, rank);
}

}  // namespace

Result<> arrange_guards(std::span<const Guard> found, Bind& bind) {
  std::vector<const Guard*> sorted;
  sorted.reserve(found.size());
  for (const Guard& guard : found) sorted.push_back(&guard);
  std::ranges::sort(sorted, comes_before);

  const Guard* mask = nullptr;
  const Guard* read_only = nullptr;
  std::set<std::string_view> pins;
  uint64_t text = 0;
  for (const Guard* guard : sorted) {
    const auto is_under = [&](const Guard* outer) {
      return outer != nullptr && path::within(guard->path, outer->path);
    };
    const bool is_fixed = (bind.attributes & MOUNT_ATTR_RDONLY) != 0 || is_under(read_only);
    if (is_under(mask) || (is_fixed && guard->kind != Guard::Kind::kMask)) continue;

    std::string_view pin = guard->path;
    if (guard->kind != Guard::Kind::kPin) {
      (guard->kind == Guard::Kind::kMask ? mask : read_only) = guard;
      bind.guards.push_back(*guard);
      text += guard->path.size();
      // A mask moves with its folder and still hides what it hid.
      pin = guard->kind == Guard::Kind::kMask ? "" : path::parent(pin);
    }
    for (; !pin.empty() && text <= kMostPathText.count && pins.insert(pin).second; pin = path::parent(pin)) {
      text += pin.size();
    }
    if (bind.guards.size() + pins.size() > kMostGuardMounts || text > kMostPathText.count) {
      return fail(
          "guard {}: its repositories and sockets need more than {} mounts or {} of paths; mount a smaller folder, or "
          "exempt some folders from the Git clause in the host policy",
          quote(bind.source), kMostGuardMounts, kMostPathText.text());
    }
  }
  bind.pins.assign(pins.rbegin(), pins.rend());
  return {};
}

}  // namespace cordon::harden
