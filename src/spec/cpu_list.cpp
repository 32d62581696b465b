#include <algorithm>

#include "base/text.h"
#include "spec/parse.h"

namespace cordon::spec {

Result<std::vector<unsigned>> parse_cpu_list(std::string_view text) {
  constexpr unsigned kHighest = 8191;  // the most that Linux can be built for
  // By the first number of a range, the number after its last. Overlapping ranges then cost no more than their text.
  std::vector<unsigned> ends;
  for (std::string_view rest = trim(text); !rest.empty();) {
    const std::string_view range = trim(take_until(rest, ','));
    const size_t dash = range.find('-');
    const auto first = parse_integer<unsigned>(range.substr(0, dash));
    const auto last = dash == std::string_view::npos ? first : parse_integer<unsigned>(range.substr(dash + 1));
    if (!first || !last || *first > *last || *last > kHighest) {
      return fail("{} is not a list of numbers up to {}; write it like 0-3,7", quote(text), kHighest);
    }
    if (ends.size() <= *last) ends.resize(*last + 1);
    ends[*first] = std::max(ends[*first], *last + 1);
  }
  std::vector<unsigned> numbers;
  for (unsigned number = 0, end = 0; number < ends.size(); ++number) {
    end = std::max(end, ends[number]);
    if (number < end) numbers.push_back(number);
  }
  return numbers;
}

}  // namespace cordon::spec
