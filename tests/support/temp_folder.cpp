#include "support/temp_folder.h"

#include <cstdlib>
#include <filesystem>

#include "base/path.h"
#include "sys/file.h"

namespace cordon::test {

TempFolder::TempFolder() : path_(std::filesystem::canonical(std::filesystem::temp_directory_path()) / "cordon-XXXXXX") {
  if (::mkdtemp(path_.data()) == nullptr) std::abort();
  fd_ = std::move(sys::open(path_, O_RDONLY | O_DIRECTORY).value());
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempFolder::path(std::string_view relative) const { return path::join(path_, relative); }

void TempFolder::write(std::string_view relative, std::string_view content) const {
  make_folder(path::parent(relative));
  if (!sys::write_all(sys::open(path(relative), O_WRONLY | O_CREAT | O_TRUNC, 0644).value(), content)) std::abort();
}

void TempFolder::make_folder(std::string_view relative) const { std::filesystem::create_directories(path(relative)); }

void TempFolder::link(std::string_view relative, std::string_view target) const {
  make_folder(path::parent(relative));
  std::filesystem::create_symlink(target, path(relative));
}

std::string TempFolder::read(std::string_view relative) const {
  return sys::read_file(fd_, std::string(relative), mebibytes(64)).value();
}

}  // namespace cordon::test
