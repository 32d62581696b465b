#include "harden/source_table.h"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <optional>

#include "base/format.h"
#include "base/path.h"
#include "base/text.h"

namespace cordon::harden {
namespace {

// Lists are words in one string, which needs no relocation when the program starts.
constexpr std::string_view kKernelFolders = "/proc /sys /dev";
constexpr std::string_view kCordonFolders = "/run/cordon /var/cache/cordon /var/lib/cordon";
constexpr std::string_view kEngineFolders =
    "/var/lib/docker /var/lib/containerd /var/lib/containers /var/lib/kubelet /var/lib/crio /var/lib/nerdctl "
    "/var/lib/rancher /var/lib/k0s /run/docker /run/containerd /run/containers /run/libpod /run/podman /run/crio "
    "/run/k3s /run/k0s /run/runc /run/crun";
constexpr std::string_view kStateInHome =
    "/.local/share/containers /.local/share/docker /.local/share/containerd /.local/share/nerdctl /.local/state/cordon";
constexpr std::string_view kStateInRuntimeFolder = "containers libpod docker containerd runc crun cordon cordon-cache";
constexpr std::string_view kSystemFolders =
    "/etc /usr /boot /efi /bin /sbin /lib /lib32 /lib64 /libx32 /snap /nix /gnu /ostree /run /var/spool /var/mail "
    "/var/backups /var/log/journal /var/log/audit /var/log/pods /var/log/containers /var/cache/apt /var/cache/debconf "
    "/var/cache/dnf /var/cache/ldconfig /var/lib/apt /var/lib/dpkg /var/lib/dnf /var/lib/rpm /var/lib/pacman "
    "/var/lib/snapd /var/lib/flatpak /var/lib/systemd /var/lib/dbus /var/lib/polkit-1 /var/lib/sudo /var/lib/pam "
    "/var/lib/sss /var/lib/selinux /var/lib/dkms /var/lib/cloud /var/lib/cni /var/lib/etcd /opt/cni /opt/containerd";

// What an engine makes for one container, anywhere under its state root. "*" is a name or the start of one.
constexpr std::string_view kEngineVolumes =
    "volumes/*/_data volumes/*/*/_data containers/*/mounts/* plugins/*/propagated-mount/* *-containers/*/userdata/*/* "
    "*.cri/containers/*/volumes/* pods/*/volumes/*/* pods/*/volume-subpaths/*/*/* pods/*/containers/*/* storage/pvc-*";
constexpr std::string_view kEngineFiles = "*-containers/*/userdata/* *.cri/sandboxes/*/* pods/*/etc-hosts";
constexpr std::string_view kEngineFileNames = "hosts hostname resolv.conf .containerenv";

// The folders in which engines keep one for each container, named by its id.
constexpr std::string_view kRootMarks = "containers *-containers sandboxes pods";

constexpr std::string_view kKernelTypes =
    "proc sysfs cgroup cgroup2 devtmpfs devpts debugfs tracefs securityfs selinuxfs smackfs bpf configfs pstore "
    "efivarfs binfmt_misc fusectl mqueue nsfs resctrl rpc_pipefs nfsd binder xenfs";

template <class Predicate>
std::optional<std::string_view> find_word(std::string_view words, Predicate fits) {
  while (!words.empty()) {
    if (const std::string_view word = take_until(words, ' '); fits(word)) return word;
  }
  return std::nullopt;
}

bool has_word(std::string_view words, std::string_view wanted) {
  return find_word(words, [&](std::string_view word) { return word == wanted; }).has_value();
}

bool name_fits(std::string_view name, std::string_view pattern) {
  if (pattern.starts_with('*')) return name.ends_with(pattern.substr(1));
  if (pattern.ends_with('*')) return name.starts_with(pattern.substr(0, pattern.size() - 1));
  return name == pattern;
}

// Whether some run of names in `path` fits one of the patterns.
bool has_run(std::string_view path, std::string_view patterns) {
  const auto starts_here = [&](std::string_view pattern) {
    for (std::string_view names = path; !pattern.empty();) {
      if (names.empty() || !name_fits(take_until(names, '/'), take_until(pattern, '/'))) return false;
    }
    return true;
  };
  while (!path.empty() && !find_word(patterns, starts_here)) take_until(path, '/');
  return !path.empty();
}

bool is_container_id(std::string_view name) {
  constexpr size_t kShortest = 32;
  return name.size() >= kShortest && name.find_first_not_of("0123456789abcdef-") == std::string_view::npos;
}

// "/run/user/UID", when `path` is in one.
std::string_view runtime_folder_of(std::string_view path) {
  constexpr std::string_view kUsers = "/run/user/";
  return path.starts_with(kUsers) ? path.substr(0, path.find('/', kUsers.size())) : std::string_view();
}

std::optional<std::string_view> user_state_around(std::string_view path) {
  const std::string_view runtime_folder = runtime_folder_of(path);
  for (; path.size() > 1; path = path::parent(path)) {
    if (is_user_state(path)) return path;
    if (path::parent(path) == runtime_folder && has_word(kStateInRuntimeFolder, path::name(path))) return path;
  }
  return std::nullopt;
}

Verdict refuse(std::string_view relation, const Place& place) {
  const std::string_view what = place.kind == Place::Kind::kKernel   ? "a view of the host's kernel"
                                : place.kind == Place::Kind::kEngine ? "a container engine's state"
                                                                     : "Cordon's own state";
  return {SourceClass::kRefused, cordon::format("{} {}, {}", relation, quote(place.path), what)};
}

Verdict judge_inside(std::string_view path, uint32_t mode, const Place& place) {
  if (place.kind == Place::Kind::kEngine) {
    const std::string_view rest = path::relative_to(path, place.path);
    if (has_run(rest, kEngineVolumes)) return {SourceClass::kEngineVolume};
    if (has_run(rest, kEngineFiles) || (S_ISREG(mode) && has_word(kEngineFileNames, path::name(path)))) {
      return {SourceClass::kEngineFile, "it is the engine's own file"};
    }
  }
  return refuse(path == place.path ? "is" : "lies in", place);
}

Verdict judge_device(uint32_t mode, uint64_t device) {
  const unsigned number = minor(device);
  const bool is_memory = major(device) == 1 && (number == 3 || number == 5 || (number >= 7 && number <= 9));
  if (S_ISCHR(mode) && (is_memory || device == makedev(5, 0))) {
    return {SourceClass::kDevice, "the device works, but its owner and mode are the host's"};
  }
  return {SourceClass::kRefused, "is a device other than null, zero, full, random, urandom and tty"};
}

std::optional<Verdict> judge_by_place(std::string_view path, uint32_t mode, const std::vector<Place>& places) {
  const bool is_shared_memory = path.starts_with("/dev/shm/");
  for (const Place& place : places) {
    if (!place.per_user && path != place.path && path::within(place.path, path)) return refuse("holds", place);
  }
  // The outermost place decides, so that a root which the caller made up inside a real one opens nothing.
  const Place* outermost = nullptr;
  for (const Place& place : places) {
    if (!path::within(path, place.path) || (is_shared_memory && place.path == "/dev")) continue;
    if (outermost == nullptr || place.path.size() < outermost->path.size()) outermost = &place;
  }
  if (outermost != nullptr) return judge_inside(path, mode, *outermost);
  if (const auto state = user_state_around(path)) {
    const bool is_ours = path::name(*state).starts_with("cordon");
    return judge_inside(path, mode, {is_ours ? Place::Kind::kCordon : Place::Kind::kEngine, std::string(*state)});
  }
  return std::nullopt;
}

}  // namespace

std::vector<Place> default_places() {
  std::vector<Place> places;
  const auto add = [&](Place::Kind kind, std::string_view words) {
    while (!words.empty()) places.push_back({kind, std::string(take_until(words, ' '))});
  };
  add(Place::Kind::kKernel, kKernelFolders);
  add(Place::Kind::kCordon, kCordonFolders);
  add(Place::Kind::kEngine, kEngineFolders);
  return places;
}

std::vector<std::string> engine_roots_of(const spec::Spec& spec) {
  std::vector<std::string> roots;
  for (const spec::Mount& mount : spec.mounts) {
    if (!mount.options.bind || !has_word("/etc/hosts /etc/hostname /dev/shm", mount.destination)) continue;
    const std::string source = path::clean(mount.source);
    // Up to the container's id; the name before that says which engine it is.
    std::string_view folder = path::parent(source);
    while (!folder.empty() && !is_container_id(path::name(folder))) folder = folder == "/" ? "" : path::parent(folder);
    const std::string_view mark = path::name(path::parent(folder));
    if (!find_word(kRootMarks, [&](std::string_view pattern) { return name_fits(mark, pattern); })) continue;
    std::string_view root = path::parent(path::parent(folder));
    if (mark == "sandboxes") root = path::parent(root);
    if (root.size() > 1) roots.emplace_back(root);
  }
  return roots;
}

bool is_user_state(std::string_view path) {
  if (path::name(path::parent(path::parent(path))) != ".local") return false;
  return find_word(kStateInHome, [&](std::string_view tail) { return path.ends_with(tail); }).has_value();
}

Verdict judge_source(std::string_view path, uint32_t mode, uint64_t device, const std::vector<Place>& places) {
  if (S_ISSOCK(mode) || S_ISFIFO(mode)) return {SourceClass::kSocket, "a socket or FIFO leads to a host process"};
  if (S_ISCHR(mode) || S_ISBLK(mode)) return judge_device(mode, device);
  if (auto verdict = judge_by_place(path, mode, places)) return std::move(*verdict);
  if (path == "/run/user" || path == runtime_folder_of(path)) {
    return {SourceClass::kRefused, "holds a user's sockets and session state"};
  }
  if (path::within(path, "/run/media")) return {SourceClass::kOrdinary};
  const auto overlaps = [&](std::string_view folder) {
    return path::within(path, folder) || path::within(folder, path);
  };
  if (const auto folder = find_word(kSystemFolders, overlaps)) {
    return {SourceClass::kSystem, cordon::format("{} belongs to the host's system", *folder)};
  }
  return {SourceClass::kOrdinary};
}

bool carries_a_place(std::string_view point, const std::vector<Place>& places) {
  return point == runtime_folder_of(point) ||
         std::ranges::any_of(places, [&](const Place& place) { return path::within(place.path, point); }) ||
         find_word(kSystemFolders, [&](std::string_view folder) { return path::within(folder, point); });
}

bool is_kernel_file_system(std::string_view type) { return has_word(kKernelTypes, type); }

bool is_kernel_file_system(uint64_t magic) {
  constexpr uint64_t kConfigFs = 0x62656570;
  constexpr uint64_t kFuseControl = 0x65735543;
  constexpr uint64_t kMessageQueues = 0x19800202;
  constexpr uint64_t kMagics[] = {PROC_SUPER_MAGIC,   SYSFS_MAGIC,    CGROUP_SUPER_MAGIC, CGROUP2_SUPER_MAGIC,
                                  DEVPTS_SUPER_MAGIC, DEBUGFS_MAGIC,  TRACEFS_MAGIC,      SECURITYFS_MAGIC,
                                  SELINUX_MAGIC,      SMACK_MAGIC,    BPF_FS_MAGIC,       PSTOREFS_MAGIC,
                                  EFIVARFS_MAGIC,     BINFMTFS_MAGIC, NSFS_MAGIC,         kConfigFs,
                                  kFuseControl,       kMessageQueues, XENFS_SUPER_MAGIC,  RDTGROUP_SUPER_MAGIC};
  return std::ranges::find(kMagics, magic) != std::end(kMagics);
}

}  // namespace cordon::harden
