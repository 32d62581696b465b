#pragma once

#include <string>
#include <vector>

#include "harden/source_table.h"
#include "spec/spec.h"
#include "sys/file.h"
#include "sys/mount_table.h"

namespace cordon::survey {

// A file or folder of the host, held open.
struct HostFile {
  sys::Fd fd;  // O_PATH
  std::string path;
  sys::Status status{};
};

// Knows where this host keeps what the source table protects, and which paths its mounts make one and the same.
class HostView {
 public:
  HostView(const spec::Spec& spec, const std::string& state_root);
  HostView(const HostView&) = delete;

  // By its own path and its file system's number, which costs one system call.
  [[nodiscard]] Result<harden::Verdict> judge_quickly(const HostFile& file) const;

  // Reads the mount table and follows the links in the protected paths, once. The rest needs that.
  Result<> look_closely();

  // The strictest verdict on any of its paths.
  [[nodiscard]] Result<harden::Verdict> judge(const HostFile& file) const;

  // Its own path, then the others that bind mounts give it.
  [[nodiscard]] Result<std::vector<std::string>> paths_of(const HostFile& file) const;

  // Both from `folder`, which is itself left out.
  [[nodiscard]] std::vector<std::string> mount_points_in(const std::string& folder) const;
  [[nodiscard]] std::vector<std::string> user_state_in(const std::string& folder) const;

 private:
  struct Mount {
    sys::MountEntry entry;
    std::string point;
  };

  // A path that shows all of a file, or only a part of what a folder holds.
  struct Alias {
    std::string path;
    const Mount* through = nullptr;
    bool is_whole = false;
  };

  [[nodiscard]] Result<const Mount*> mount_of(const HostFile& file) const;
  [[nodiscard]] Result<std::vector<Alias>> aliases_of(const HostFile& file, const Mount* own) const;

  std::vector<harden::Place> places_;
  std::string table_text_;
  std::vector<Mount> mounts_;
};

}  // namespace cordon::survey
