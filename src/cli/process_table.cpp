#include "cli/process_table.h"

#include <algorithm>

#include "base/text.h"
#include "sys/file.h"
#include "sys/process.h"

namespace cordon::cli {
namespace {

Result<std::string> output_of(std::span<const std::string> command) {
  const std::vector<char*> arguments = sys::argument_vector(command);
  TRY_ASSIGN(sys::Pipe output, sys::make_pipe());
  TRY_ASSIGN(const sys::Child child, sys::fork_with());
  if (child.pid == 0) {
    if (::dup2(output.writer.get(), STDOUT_FILENO) >= 0) ::execvp(arguments.front(), arguments.data());
    ::_exit(127);
  }
  output.writer.reset();
  auto text = sys::read_all(output.reader, mebibytes(256));
  output.reader.reset();
  TRY_ASSIGN(const int status, sys::wait_for_exit(child.pid));
  if (status == 0) return text;
  return fail("run {}: exit status {}; --format json needs no ps", quote(join(command, " ")), status);
}

}  // namespace

Result<std::string> keep_rows(std::string_view table, std::span<const pid_t> pids) {
  const std::string_view header = take_until(table, '\n');
  const auto titles = split(header, ' ');
  const auto column = static_cast<size_t>(std::ranges::find(titles, "PID") - titles.begin());
  if (column == titles.size()) return fail("the output of ps has no PID column; add one to its options");
  std::string kept = std::string(header) + '\n';
  for (const std::string_view row : split(table, '\n')) {
    const auto cells = split(row, ' ');
    const auto pid = column < cells.size() ? parse_integer<pid_t>(cells[column]) : std::nullopt;
    if (pid && std::ranges::binary_search(pids, *pid)) kept += printable(row) + '\n';
  }
  return kept;
}

Result<std::string> process_table(std::span<const pid_t> pids, std::span<const std::string> options) {
  std::vector<std::string> command{"ps"};
  command.insert(command.end(), options.begin(), options.end());
  if (options.empty()) command.emplace_back("-ef");
  TRY_ASSIGN(const std::string table, output_of(command));
  return keep_rows(table, pids);
}

}  // namespace cordon::cli
