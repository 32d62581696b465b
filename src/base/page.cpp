#include "base/page.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/format.h"
#include "base/text.h"

namespace cordon {
namespace {

// A longer cell pushes its own row aside, and not every other.
constexpr size_t kWidestColumn = 64;
constexpr size_t kGap = 2;

size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0) != 0x80; });
}

void widen(std::vector<size_t>& widths, const Row& row) {
  widths.resize(std::max(widths.size(), row.size()));
  for (size_t column = 0; column + 1 < row.size(); ++column) {
    const size_t width = width_of(printable(row[column].text));
    if (width <= kWidestColumn) widths[column] = std::max(widths[column], width);
  }
}

std::string painted(const std::string& text, Tone tone) {
  constexpr std::array kCodes{0, 1, 2, 32, 33, 31};
  return tone == Tone::kPlain ? text : cordon::format("\x1b[{}m{}\x1b[0m", kCodes[static_cast<size_t>(tone)], text);
}

}  // namespace

Page& Page::heading(std::string_view title) {
  if (!text_.empty()) text_ += '\n';
  indented_ = false;
  line({title, Tone::kStrong});
  indented_ = true;
  return *this;
}

Page& Page::line(const Cell& cell) { return table({{cell}}); }

Page& Page::table(const std::vector<Row>& rows, const std::vector<std::string_view>& header) {
  if (rows.empty()) return *this;
  Row titles;
  for (const std::string_view title : header) titles.emplace_back(title, Tone::kFaint);
  std::vector<size_t> widths;
  widen(widths, titles);
  for (const Row& row : rows) widen(widths, row);
  if (!titles.empty()) add_row(titles, widths);
  for (const Row& row : rows) add_row(row, widths);
  return *this;
}

void Page::add_row(const Row& row, std::span<const size_t> widths) {
  size_t padding = indented_ ? kGap : 0;
  for (size_t column = 0; column < row.size(); ++column) {
    const std::string text = printable(row[column].text);
    if (!text.empty()) {
      text_.append(std::exchange(padding, 0), ' ');
      text_ += colour_ ? painted(text, row[column].tone) : text;
    }
    padding += widths[column] - std::min(widths[column], width_of(text)) + kGap;
  }
  text_ += '\n';
}

}  // namespace cordon
