#include "survey/process_sample.h"

#include <initializer_list>

#include "base/text.h"
#include "sys/file.h"

namespace cordon::survey {
namespace {

struct Task {
  std::string folder;
  uint64_t kibibytes = 0;
};

// Each label starts with a newline, which the kernel escapes in the process's own name.
std::optional<uint64_t> sum_of(std::string_view text, std::initializer_list<std::string_view> labels) {
  uint64_t sum = 0;
  for (const std::string_view label : labels) {
    const size_t start = text.find(label);
    if (start == std::string_view::npos) return std::nullopt;
    std::string_view rest = text.substr(start + label.size());
    std::string_view value = trim(take_until(rest, '\n'));
    sum += parse_integer<uint64_t>(take_until(value, ' ')).value_or(0);
  }
  return sum;
}

// Empty for a process that has ended meanwhile.
std::string read_entry(sys::BorrowedFd proc, const std::string& path) {
  return sys::read_file(proc, path).value_or("");
}

std::optional<uint64_t> resident_in(std::string_view status) {
  return sum_of(status, {"\nRssAnon:", "\nRssShmem:", "\nVmSwap:"});
}

// A process whose first thread has exited shows its memory only through the others.
Task find_living_thread(sys::BorrowedFd proc, const std::string& pid) {
  const auto names = sys::open_at(proc, pid + "/task", O_PATH).and_then(sys::list_folder);
  for (const std::string& name : names.value_or(std::vector<std::string>())) {
    std::string folder = cordon::format("{}/task/{}", pid, name);
    if (const auto resident = resident_in(read_entry(proc, folder + "/status"))) return {std::move(folder), *resident};
  }
  return {pid};
}

}  // namespace

Result<ProcessSample> sample_processes(sys::BorrowedFd proc, Bytes exact_above) {
  TRY_ASSIGN(const std::vector<std::string> names, sys::list_folder(proc));
  ProcessSample sample;
  std::vector<Task> tasks;
  for (const std::string& name : names) {
    if (parse_integer<int>(name).value_or(1) == 1) continue;
    const std::string status = read_entry(proc, name + "/status");
    sample.threads += sum_of(status, {"\nThreads:"}).value_or(0);
    const auto resident = resident_in(status);
    tasks.push_back(resident ? Task{name, *resident} : find_living_thread(proc, name));
    sample.memory.count += kibibytes(tasks.back().kibibytes).count;
  }
  if (sample.memory <= exact_above) return sample;
  sample.memory = {};
  for (const Task& task : tasks) {
    const auto shares = sys::read_file(proc, task.folder + "/smaps_rollup");
    if (failed_with(shares, ENOENT) || failed_with(shares, ESRCH)) continue;
    const auto own = sum_of(shares.value_or(""), {"\nPss_Anon:", "\nPss_Shmem:", "\nSwapPss:"});
    sample.memory.count += kibibytes(own.value_or(task.kibibytes)).count;
  }
  return sample;
}

}  // namespace cordon::survey
