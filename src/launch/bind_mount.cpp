#include "launch/bind_mount.h"

#include "base/text.h"
#include "launch/id_map.h"
#include "sys/file.h"
#include "sys/mount.h"

namespace cordon::launch {
namespace {

using harden::Bind;
using harden::Guard;

template <class T>
Result<T> naming(const Bind& bind, Result<T> result) {
  if (result) return result;
  return prefixed(cordon::format("mounts[{}].source: mount {} on {}", bind.mount_index, quote(bind.source),
                                 quote(bind.destination)),
                  std::move(result.error()));
}

// Always with its submounts, because the survey cannot see what lies under them. It masks those not asked for.
Result<sys::Fd> prepare(const Bind& bind, sys::BorrowedFd source, IdMapper& mapper) {
  TRY_ASSIGN(sys::Fd tree, sys::clone_tree(source));
  TRY(sys::isolate_tree(tree, bind.attributes));
  if (!bind.id_map) return tree;
  const auto mapped = mapper.apply(*bind.id_map, tree);
  if (mapped || bind.id_map->remedy.empty()) return tree;
  return fail("map its owner to the process's user: {}; {}", mapped.error().message, bind.id_map->remedy);
}

// `pristine` and `shown` hold the same files. A copy costs by the number of mounts in the tree that it is taken from.
Result<> make_read_only(const Guard& guard, sys::BorrowedFd pristine, sys::BorrowedFd shown) {
  TRY_ASSIGN(const sys::Fd original, sys::open_beneath(pristine, guard.path));
  TRY_ASSIGN(const sys::Fd target, sys::open_beneath(shown, guard.path));
  TRY(sys::expect_inode(original, guard.surveyed));
  TRY(sys::expect_inode(target, guard.surveyed));
  TRY_ASSIGN(const sys::Fd copy, sys::clone_tree(original));
  TRY(sys::add_attributes(copy, MOUNT_ATTR_RDONLY));
  return sys::attach_tree(copy, target);
}

Result<> cover(sys::BorrowedFd tree, const std::string& path, int flags, Masks& masks) {
  TRY_ASSIGN(const sys::Fd target, sys::open_beneath(tree, path, flags));
  return masks.cover(target);
}

Result<> apply(const Guard& guard, sys::BorrowedFd pristine, sys::BorrowedFd shown, Masks& masks) {
  if (guard.kind == Guard::Kind::kReadOnly) return make_read_only(guard, pristine, shown);
  auto target = sys::open_beneath(shown, guard.path);
  if (failed_with(target, ENOENT)) return {};  // sockets come and go
  if (!target) return forward_failure(target.error());
  return masks.cover(*target);
}

// A folder that is a mount point anywhere in the namespace cannot be renamed or removed. The pins go in a layer that
// another covers, because rename and link fail across a mount point that is in sight. Gives the layer on top.
Result<sys::Fd> pin_folders(const Bind& bind, sys::BorrowedFd tree, Masks& masks, std::vector<uint64_t>& ids) {
  TRY_ASSIGN(const sys::Fd pinned, sys::clone_tree(tree));
  TRY_ASSIGN(sys::Fd shown, sys::clone_tree(tree));
  TRY(sys::attach_tree(pinned, tree));
  for (const std::string& pin : bind.pins)
    TRY(in_context("pin a folder", cover(pinned, pin, O_PATH | O_DIRECTORY, masks)));
  TRY(sys::attach_tree(shown, pinned));
  TRY_ASSIGN(ids.emplace_back(), sys::mount_id_of(shown));
  return shown;
}

Result<std::vector<uint64_t>> attach(const Bind& bind, sys::BorrowedFd tree, sys::BorrowedFd target, Masks& masks) {
  std::vector<uint64_t> ids;
  if (bind.is_masked) {
    TRY(masks.cover(target));
    return ids;
  }
  TRY(sys::attach_tree(tree, target));
  TRY_ASSIGN(ids.emplace_back(), sys::mount_id_of(tree));
  sys::Fd top_layer;
  if (!bind.pins.empty()) {
    TRY_ASSIGN(top_layer, pin_folders(bind, tree, masks, ids));
  }
  const sys::BorrowedFd shown = top_layer ? sys::BorrowedFd(top_layer) : tree;
  for (const Guard& guard : bind.guards) {
    auto applied = apply(guard, tree, shown, masks);
    if (!applied) return prefixed("guard " + quote(guard.path), std::move(applied.error()));
  }
  return ids;
}

}  // namespace

Result<std::vector<sys::Fd>> prepare_binds(const harden::Container& container, std::span<const sys::Fd> sources) {
  std::vector<sys::Fd> trees(sources.size());
  IdMapper mapper;
  for (const harden::Mount& mount : container.file_system.mounts) {
    const Bind* bind = std::get_if<Bind>(&mount);
    if (bind == nullptr || bind->is_masked) continue;
    TRY_ASSIGN(trees[bind->mount_index], naming(*bind, prepare(*bind, sources[bind->mount_index], mapper)));
  }
  return trees;
}

Result<std::vector<uint64_t>> attach_bind(const Bind& bind, sys::BorrowedFd tree, sys::BorrowedFd target,
                                          Masks& masks) {
  return naming(bind, attach(bind, tree, target, masks));
}

}  // namespace cordon::launch
