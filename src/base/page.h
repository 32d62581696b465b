#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cordon {

enum class Tone : uint8_t { kPlain, kStrong, kFaint, kGood, kWarning, kBad };

struct Cell {
  Cell(std::string words, Tone how = Tone::kPlain) : text(std::move(words)), tone(how) {}
  Cell(std::string_view words, Tone how = Tone::kPlain) : text(words), tone(how) {}
  Cell(const char* words, Tone how = Tone::kPlain) : text(words), tone(how) {}

  std::string text;
  Tone tone;
};

using Row = std::vector<Cell>;

// Output for people. It makes every piece of text printable, so users' text can be passed as it is.
//
//   Page page(sys::wants_colour(STDOUT_FILENO));
//   page.heading("Limits").table({{"memory", "4 GiB"}, {"pids", {"none", Tone::kBad}}});
class Page {
 public:
  explicit Page(bool colour) : colour_(colour) {}

  // What follows a heading is indented.
  Page& heading(std::string_view title);
  Page& line(const Cell& cell);
  // Aligns the columns. A row's last cell does not widen its column. With no rows it prints nothing.
  Page& table(const std::vector<Row>& rows, const std::vector<std::string_view>& header = {});

  std::string take() { return std::move(text_); }

 private:
  void add_row(const Row& row, std::span<const size_t> widths);

  bool colour_;
  bool indented_ = false;
  std::string text_;
};

}  // namespace cordon
