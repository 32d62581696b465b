#include "store/history.h"

#include <sys/file.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <tuple>

#include "base/text.h"
#include "report/report_json.h"
#include "survey/report_folder.h"
#include "sys/file.h"
#include "sys/places.h"

namespace cordon::store {
namespace {

using report::CleanUp;
using report::Report;

constexpr const char* kReports = "/reports";
constexpr const char* kCurrent = "/reports/current.jsonl";
constexpr const char* kPrevious = "/reports/previous.jsonl";
constexpr const char* kRoots = "/roots";
constexpr Bytes kLargestFile = mebibytes(256);  // each concurrent writer can add a report to a full one

// An engine may call us with no HOME.
void shorten_texts(Report& report) {
  constexpr size_t kLongestText = 4096;
  const auto shorten = [](std::string& text) {
    if (text.size() > kLongestText) text.resize(kLongestText);
  };
  for (std::string* text : {&report.root, &report.overall.detail, &report.clean_up_error}) shorten(*text);
  for (report::Attempt& attempt : report.attempts) shorten(attempt.detail);
  for (harden::Override& each : report.overrides) {
    for (std::string* text : {&each.field, &each.requested, &each.effective, &each.reason}) shorten(*text);
  }
}

// Gives whether there was anything to drop.
template <class Item>
bool halve(std::vector<Item>& items, size_t least = 0) {
  if (items.size() <= least) return false;
  items.resize(items.size() / 2);
  return true;
}

// The lists that an earlier workload can make long go first.
bool shorten_lists(Report& report) {
  bool shortened = false;
  for (report::Workspace& each : report.workspaces) {
    for (auto* list : {&each.repositories, &each.missing_targets, &each.skipped}) shortened |= halve(*list);
  }
  return shortened || halve(report.overrides) || halve(report.attempts, 1) || halve(report.workspaces);
}

std::string encode_within_limit(const Report& whole) {
  std::string text = report::encode(whole);
  if (text.size() <= History::kLargestReport.count) return text;
  Report report = whole;
  report.abridged = true;
  shorten_texts(report);
  do {
    text = report::encode(report);
  } while (text.size() > History::kLargestReport.count && shorten_lists(report));
  return text;
}

// Whoever could write the file could forge a report, and whoever could read it would learn of our runs.
Result<sys::Status> expect_private(sys::BorrowedFd file, const std::string& path) {
  TRY_ASSIGN(const sys::Status status, sys::status_of(file));
  if (S_ISREG(status.st_mode) && status.st_uid == ::geteuid() && (status.st_mode & (S_IRWXG | S_IRWXO)) == 0) {
    return status;
  }
  return fail("use {}: it is not a regular file of yours with mode 0600; remove it or change its mode", quote(path));
}

// Past the caller's limit, a write would raise SIGXFSZ.
bool may_grow_to(uint64_t size) {
  rlimit limit{};
  return ::getrlimit(RLIMIT_FSIZE, &limit) < 0 || limit.rlim_cur >= size;
}

// Of the writers that find the file full, only one may move it. The others do not wait.
bool retire(sys::BorrowedFd file, const sys::Status& status, const std::string& folder) {
  const std::string current = folder + kCurrent;
  sys::Status named{};
  return ::flock(file.get(), LOCK_EX | LOCK_NB) == 0 && ::lstat(current.c_str(), &named) == 0 &&
         sys::inode_of(named) == sys::inode_of(status) && ::rename(current.c_str(), (folder + kPrevious).c_str()) == 0;
}

// A line that does not parse was cut short by a full disk or a crash, or is of a later version.
Result<> read_lines(Result<sys::Fd> opened, const std::string& path, std::string_view id_prefix,
                    std::vector<Report>& reports) {
  if (failed_with(opened, ENOENT)) return {};
  TRY_ASSIGN(const sys::Fd file, std::move(opened));
  TRY(expect_private(file, path));
  TRY_ASSIGN(const std::string text, in_context(quote(path), sys::read_all(file, kLargestFile)));
  for (const std::string_view line : split(text, '\n')) {
    if (line.find(id_prefix) == std::string_view::npos) continue;
    auto report = report::decode(line);
    if (report && report->id.starts_with(id_prefix)) reports.push_back(std::move(*report));
  }
  return {};
}

// A second clean-up finds the cgroup gone, and its figures with it.
void merge(Report& kept, Report later) {
  if (kept.clean_up == CleanUp::kPending) {
    kept = std::move(later);
  } else if (later.clean_up != CleanUp::kPending) {
    kept.clean_up = later.clean_up;
    kept.clean_up_error = std::move(later.clean_up_error);
  }
}

}  // namespace

std::string History::own_folder() { return survey::report_folder(); }

Result<> History::make() const {
  if (folder_.empty()) return fail("find your home folder: /etc/passwd does not list you; set HOME");
  return sys::make_folders(folder_ + kReports, 0700);
}

Result<> History::add(const Report& report) const {
  // The first newline parts it from a line that was cut short.
  const std::string line = "\n" + encode_within_limit(report) + "\n";
  auto appended = folder_.empty() ? make() : append(line);
  if (!failed_with(appended, ENOENT)) return appended;
  TRY(make());
  return append(line);
}

Result<> History::append(std::string_view line) const {
  const std::string path = folder_ + kCurrent;
  TRY_ASSIGN(const sys::Fd file, sys::open(path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK, 0600));
  TRY_ASSIGN(const sys::Status status, expect_private(file, path));
  const uint64_t size = status.st_size + line.size();
  if (!may_grow_to(size)) return fail("write {}: it would pass the limit on file size; raise `ulimit -f`", quote(path));
  // One call, as a second could land after another writer's.
  const ssize_t written = ::write(file.get(), line.data(), line.size());
  if (const int code = written < 0 ? errno : ENOSPC; written != std::ssize(line)) {
    return fail_with(code, "write {}", quote(path));
  }
  if (size >= full_.count && retire(file, status, folder_)) forget_missing_roots();
  return {};
}

Result<std::vector<Report>> History::read(std::string_view id_prefix) const {
  if (folder_.empty()) TRY(make());
  constexpr int kFlags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK;
  // In this order, a file that is retired meanwhile is read twice and not missed.
  auto current = sys::open(folder_ + kCurrent, kFlags);
  std::vector<Report> reports;
  TRY(read_lines(sys::open(folder_ + kPrevious, kFlags), folder_ + kPrevious, id_prefix, reports));
  TRY(read_lines(std::move(current), folder_ + kCurrent, id_prefix, reports));
  merge_runs(reports);
  return reports;
}

// A link for each, so that noting a known root is one call that fails.
Result<> History::note_root(const std::string& root) const {
  if (folder_.empty()) return make();
  const std::string link = cordon::format("{}{}/{:016x}", folder_, kRoots, std::hash<std::string>{}(root));
  const auto make_link = [&] { return ::symlink(root.c_str(), link.c_str()) == 0 || errno == EEXIST; };
  if (make_link()) return {};
  TRY(sys::make_folders(folder_ + kRoots, 0700));
  return sys::check(make_link() ? 0 : -1, "note the state root");
}

Result<std::vector<std::string>> History::roots() const {
  std::vector<std::string> roots;
  auto opened = sys::open(folder_ + kRoots, O_PATH | O_DIRECTORY);
  if (folder_.empty() || failed_with(opened, ENOENT)) return roots;
  TRY_ASSIGN(const sys::Fd folder, std::move(opened));
  TRY_ASSIGN(const auto names, sys::list_folder(folder));
  for (const std::string& name : names) {
    if (auto root = sys::read_link(folder, name)) roots.push_back(std::move(*root));
  }
  return roots;
}

void History::forget_missing_roots() const {
  const auto folder = sys::open(folder_ + kRoots, O_PATH | O_DIRECTORY);
  if (!folder) return;
  for (const std::string& name : sys::list_folder(*folder).value_or(std::vector<std::string>{})) {
    if (::faccessat(folder->get(), name.c_str(), F_OK, 0) < 0 && errno == ENOENT) {
      ::unlinkat(folder->get(), name.c_str(), 0);
    }
  }
}

void merge_runs(std::vector<Report>& reports) {
  std::map<std::tuple<std::string, std::string, std::string>, size_t> places;
  std::vector<Report> kept;
  for (Report& report : reports) {
    const auto [place, is_new] = places.try_emplace({report.overall.created, report.id, report.root}, kept.size());
    if (is_new) {
      kept.push_back(std::move(report));
    } else {
      merge(kept[place->second], std::move(report));
    }
  }
  reports = std::move(kept);
}

}  // namespace cordon::store
