#include "seccomp/cache.h"

#include <seccomp.h>
#include <sodium/utils.h>

#include <algorithm>
#include <tuple>

#include "base/text.h"
#include "seccomp/calls.h"
#include "seccomp/record.h"
#include "sys/file.h"

namespace cordon::seccomp {
namespace {

// Raise it with any change that makes a profile compile to a filter of another meaning.
constexpr uint32_t kCompilerVersion = 1;
constexpr std::string_view kEntryPrefix = "seccomp-";
constexpr Bytes kLargestEntry = kibibytes(64);

template <class... Numbers>
void append_numbers(std::string& text, Numbers... numbers) {
  (text.append(reinterpret_cast<const char*>(&numbers), sizeof numbers), ...);
}

// Every list and name comes after its length, so that no two profiles give the same text.
void append_names(std::string& text, const std::vector<std::string>& names) {
  append_numbers(text, static_cast<uint32_t>(names.size()));
  for (const std::string& name : names) {
    append_numbers(text, static_cast<uint32_t>(name.size()));
    text += name;
  }
}

std::string entry_name(const std::string& key) {
  std::string hex(key.size() * 2 + 1, '\0');
  sodium_bin2hex(hex.data(), hex.size(), reinterpret_cast<const unsigned char*>(key.data()), key.size());
  return std::string(kEntryPrefix) + hex.c_str();
}

// Whoever could write an entry could choose the filter of another user's container.
Result<sys::Fd> open_private(sys::BorrowedFd parent, const std::string& path, mode_t type) {
  const int flags = type == S_IFDIR ? O_PATH : O_RDONLY | O_NONBLOCK | O_NOFOLLOW;
  TRY_ASSIGN(sys::Fd file, sys::open_at(parent, path, flags));
  TRY_ASSIGN(const sys::Status status, sys::status_of(file));
  if ((status.st_mode & (S_IFMT | S_IWGRP | S_IWOTH)) != type || status.st_uid != ::geteuid()) {
    return fail("use {} as a cache: it is of the wrong type, or another user can write it", quote(path));
  }
  return file;
}

// Drafts that a killed writer left count as entries.
Result<> make_room(sys::BorrowedFd folder) {
  TRY_ASSIGN(const std::vector<std::string> names, sys::list_folder(folder));
  std::vector<std::tuple<time_t, long, const char*>> by_age;
  for (const std::string& name : names) {
    if (!std::string_view(name).substr(name.starts_with('.') ? 1 : 0).starts_with(kEntryPrefix)) continue;
    sys::Status status{};
    if (::fstatat(folder.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) < 0) continue;
    by_age.emplace_back(status.st_mtim.tv_sec, status.st_mtim.tv_nsec, name.c_str());
  }
  std::sort(by_age.begin(), by_age.end());
  for (size_t index = 0; index + kMostCacheEntries <= by_age.size(); ++index) {
    ::unlinkat(folder.get(), std::get<const char*>(by_age[index]), 0);  // another writer may be first
  }
  return {};
}

}  // namespace

std::string cache_key(const spec::SeccompProfile& profile) {
  const scmp_version* library = seccomp_version();
  std::string text;
  append_numbers(text, kCompilerVersion, kNativeArchitecture, kRecentCalls.size(), library->major, library->minor,
                 library->micro, profile.default_action.kind, profile.default_action.value);
  append_names(text, profile.flags);
  for (const auto& rule : profile.rules) {
    append_names(text, rule.names);
    append_numbers(text, rule.action.kind, rule.action.value, static_cast<uint32_t>(rule.comparisons.size()));
    for (const auto& each : rule.comparisons) append_numbers(text, each.index, each.op, each.value, each.value_two);
  }
  return digest(text);
}

Result<Filter> read_cached(const std::string& folder, const std::string& key) {
  TRY_ASSIGN(const sys::Fd cache, open_private(sys::kCwd, folder, S_IFDIR));
  TRY_ASSIGN(const sys::Fd entry, open_private(cache, entry_name(key), S_IFREG));
  TRY_ASSIGN(const std::string record, sys::read_all(entry, kLargestEntry));
  return unpack(record, key);
}

Result<> write_cached(const std::string& folder, const std::string& key, const Filter& filter) {
  TRY(sys::make_folders(folder, 0700));
  TRY_ASSIGN(const sys::Fd cache, open_private(sys::kCwd, folder, S_IFDIR));
  TRY(make_room(cache));
  return sys::replace_file(cache, entry_name(key), pack(filter, key), 0600);
}

}  // namespace cordon::seccomp
