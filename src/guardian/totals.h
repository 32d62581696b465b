#pragma once

#include <array>

#include "report/run_record.h"
#include "sys/fd.h"

namespace cordon::guardian {

using Totals = std::array<sys::BorrowedFd, report::kMostTotals>;  // as from cgroup::Cgroup::open_totals

// Copies each file into its slot in the run record. It allocates nothing.
inline void copy_totals(const Totals& files, sys::BorrowedFd record) {
  for (size_t slot = 0; slot < files.size() && files[slot]; ++slot) {
    std::array<char, report::kTotalSize> text{};
    const auto offset = static_cast<off_t>(report::kTotalsOffset + slot * text.size());
    if (::pread(files[slot].get(), text.data(), text.size(), 0) < 0) return;
    if (::pwrite(record.get(), text.data(), text.size(), offset) < 0) return;
  }
}

}  // namespace cordon::guardian
