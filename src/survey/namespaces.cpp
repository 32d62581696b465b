#include "survey/namespaces.h"

#include <linux/magic.h>
#include <linux/nsfs.h>
#include <sys/ioctl.h>

#include "base/text.h"
#include "sys/file.h"
#include "sys/mount.h"

namespace cordon::survey {
namespace {

Result<> check_path(const spec::Namespace& entry) {
  TRY_ASSIGN(const sys::Fd place, sys::open(entry.path, O_PATH));  // it could be a device, which an open would wake
  TRY_ASSIGN(const uint64_t file_system, sys::file_system_type(place));
  if (file_system != NSFS_MAGIC) return fail("{} is not a namespace", quote(entry.path));
  TRY_ASSIGN(const sys::Fd space, sys::open(sys::proc_path(place), O_RDONLY));
  if (::ioctl(space.get(), NS_GET_NSTYPE) == static_cast<int>(entry.kind)) return {};
  return fail("{} is a namespace of another type", quote(entry.path));
}

}  // namespace

Result<> check_namespace_paths(const spec::Spec& spec) {
  for (size_t index = 0; index < spec.namespaces.size(); ++index) {
    if (spec.namespaces[index].path.empty()) continue;
    TRY(in_context(cordon::format("linux.namespaces[{}].path", index), check_path(spec.namespaces[index])));
  }
  return {};
}

}  // namespace cordon::survey
