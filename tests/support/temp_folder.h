#pragma once

#include <string>
#include <string_view>

#include "sys/fd.h"

namespace cordon::test {

// A folder that is removed with all that it holds.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  ~TempFolder();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string path(std::string_view relative) const;
  [[nodiscard]] sys::BorrowedFd fd() const { return fd_; }

  // These make missing parents.
  void write(std::string_view relative, std::string_view content) const;
  void make_folder(std::string_view relative) const;
  void link(std::string_view relative, std::string_view target) const;
  [[nodiscard]] std::string read(std::string_view relative) const;

 private:
  std::string path_;
  sys::Fd fd_;
};

}  // namespace cordon::test
