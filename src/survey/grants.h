#pragma once

#include <map>
#include <string>
#include <vector>

#include "policy/presets.h"
#include "spec/invocation.h"
#include "survey/host_path.h"

namespace cordon::survey {

// Of two grants of one path, the later in this list wins.
enum class Access : uint8_t { kImplied, kReadOnly, kReadWrite, kTmpfs };  // an implied one is read-only too

using GrantMap = std::map<std::string, Access, std::less<>>;  // by resolved path, so a folder precedes what is in it

// What the `cordon` command shows of the host. Each path appears where it really is, behind the host's own links.
struct Layout {
  GrantMap mounts;
  std::vector<spec::Link> links;
  std::vector<std::string> masks;
  std::vector<std::string> unwalked;

  [[nodiscard]] bool shows(std::string_view resolved) const;
};

class Grants {
 public:
  // Relative paths count from `folder`, and "~" stands for `home`.
  static Result<Grants> make(std::string folder, std::string home);

  // Gives the resolved path. Only a tmpfs may be missing.
  Result<std::string> add(std::string_view path, Access access);

  // Read-only and not walked. What the host lacks is left out.
  Result<> add_preset(const policy::Preset& preset);
  Result<> add_if_present(const std::string& path, bool public_only = false);

  // Makes the links on the way appear inside, and grants nothing.
  Result<Route> follow(std::string_view path);

  // The paths that a preset's pattern stands for.
  [[nodiscard]] std::vector<std::string> expand(std::string_view pattern) const;
  [[nodiscard]] std::string absolute(std::string_view path) const;
  [[nodiscard]] bool names(std::string_view resolved) const { return grants_.contains(resolved); }

  // Refuses a grant that a link in a writable one leads out of it: an earlier run may have made that link.
  Result<Layout> finish();

 private:
  Grants(Tracer tracer, std::string folder, std::string home)
      : tracer_(std::move(tracer)), folder_(std::move(folder)), home_(std::move(home)) {}
  void record(const Route& route, Access access);
  Result<> hide_private(sys::BorrowedFd folder, const std::string& path);
  [[nodiscard]] Result<> check_crossings() const;

  Tracer tracer_;
  std::string folder_;
  std::string home_;
  GrantMap grants_;
  std::map<std::string, std::string> links_;
  std::vector<std::pair<std::string, std::string>> crossings_;  // a link, and the grant that was reached through it
  std::vector<std::string> masks_;
};

}  // namespace cordon::survey
