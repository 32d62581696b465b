#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/report.h"

namespace cordon::store {

// What outlives containers: their reports, and which --root folders have been used.
//
// Reports are lines that are appended to one file, which takes the place of the one before it when it is full. An
// append is cheaper than a new file, waits for no lock, and bounds the store without listing it.
class History {
 public:
  static constexpr Bytes kFullFile = mebibytes(8);
  static constexpr Bytes kLargestReport = kibibytes(512);

  // /var/lib/cordon, or .local/state/cordon in the user's home. Empty for a user who has none.
  static std::string own_folder();

  explicit History(std::string folder, Bytes full_file = kFullFile) : folder_(std::move(folder)), full_(full_file) {}

  [[nodiscard]] Result<> make() const;

  // A run may be added more than once, as more becomes known. One that is too large is abridged.
  [[nodiscard]] Result<> add(const report::Report& report) const;

  // One report for each run whose id starts so.
  [[nodiscard]] Result<std::vector<report::Report>> read(std::string_view id_prefix) const;

  // Call it once `root` exists.
  [[nodiscard]] Result<> note_root(const std::string& root) const;
  [[nodiscard]] Result<std::vector<std::string>> roots() const;

 private:
  [[nodiscard]] Result<> append(std::string_view line) const;
  void forget_missing_roots() const;

  std::string folder_;
  Bytes full_;
};

// Leaves one report for each run: the first that knows its end, with the last word on its clean-up.
void merge_runs(std::vector<report::Report>& reports);

}  // namespace cordon::store
