#pragma once

#include <string>
#include <vector>

#include "selftest/probe.h"
#include "sys/fd.h"

namespace cordon::selftest {

// The files and listeners that probes aim at, in a private temporary folder that goes when this does.
class Stage {
 public:
  Stage() = default;
  Stage(const Stage&) = delete;
  ~Stage();

  Result<> build();

  [[nodiscard]] const std::string& folder() const { return folder_; }
  [[nodiscard]] const std::string& name() const { return control_.name; }
  // The host folder to mount at `inside().work()`.
  [[nodiscard]] std::string work() const { return folder_ + "/work"; }
  [[nodiscard]] Targets inside() const { return {"", control_.name, control_.port, control_.namespaces}; }
  [[nodiscard]] const Targets& control() const { return control_; }

 private:
  Result<> build_work(const std::string& work);
  Result<> listen_on_socket(const std::string& address);
  Result<> listen_on_port();

  std::string folder_;
  Targets control_;
  std::vector<sys::Fd> listeners_;
};

// Makes the folders above it too.
Result<> put_file(const std::string& path, std::string_view text);

}  // namespace cordon::selftest
