#include "launch/gate.h"

#include <sys/stat.h>

#include "launch/channel.h"
#include "sys/file.h"

namespace cordon::launch {
namespace {

// A stored format: the `start` of a later release opens the gate of an earlier one.
constexpr const char* kReleaseName = "start.fifo";
constexpr const char* kOutcomeName = "started.fifo";

Result<sys::Fd> make_fifo(sys::BorrowedFd folder, const char* name) {
  TRY(sys::check(::mkfifoat(folder.get(), name, 0600), "make {}", name));
  return sys::open_at(folder, name, O_RDWR);  // the one mode that waits for no peer
}

}  // namespace

Result<Gate> Gate::make_in(sys::BorrowedFd folder) {
  Gate gate;
  TRY_ASSIGN(gate.guardian_waits, make_fifo(folder, kReleaseName));
  TRY_ASSIGN(gate.workload_reports, make_fifo(folder, kOutcomeName));
  return gate;
}

Result<Gate> Gate::make_private() {
  TRY_ASSIGN(sys::Pipe release, sys::make_pipe());
  TRY_ASSIGN(sys::Pipe outcome, sys::make_pipe());
  Gate gate;
  gate.guardian_waits = std::move(release.reader);
  gate.release_ = std::move(release.writer);
  gate.workload_reports = std::move(outcome.writer);
  gate.outcome_ = std::move(outcome.reader);
  return gate;
}

Result<Gate> Gate::find_in(sys::BorrowedFd folder) {
  Gate gate;
  TRY_ASSIGN(gate.release_, sys::open_at(folder, kReleaseName, O_WRONLY | O_NONBLOCK));
  TRY_ASSIGN(gate.outcome_, sys::open_at(folder, kOutcomeName, O_RDONLY | O_NONBLOCK));
  TRY(sys::check(::fcntl(gate.outcome_.get(), F_SETFL, 0), "wait on {}", kOutcomeName));
  return gate;
}

Result<> Gate::open() {
  TRY(in_context("start the container", sys::write_all(release_, "s")));
  // The workload's end closes when it executes the command.
  TRY_ASSIGN(const std::string outcome, sys::read_all(outcome_, Bytes{sys::kLargestPacket}));
  return decode_failure(outcome);
}

}  // namespace cordon::launch
