#include "fuzz/json_mutator.h"

#include <random>

#include "base/text.h"
#include "json/tree.h"
#include "json/writer.h"

namespace cordon::fuzz {
namespace {

using json::Kind;

constexpr std::string_view kNumbers =
    "0 1 -1 2 3 7 100 101 999 1000 1024 4096 65535 99999 100000 1000000 2147483647 -2147483648 4294967294 4294967295 "
    "4294967296 4611686018427387904 9223372036854775807 -9223372036854775808 18446744073709551615 0.01 1.5 1e400";
constexpr std::string_view kOthers = R"(null true false "" [] {} 0)";

class Mutator {
 public:
  Mutator(const json::Tree& tree, unsigned seed) : tree_(tree), random_(seed), victim_(any_node()) {}

  std::string run() {
    write(0);
    return std::move(text_);
  }

 private:
  size_t below(size_t count) { return random_() % count; }
  uint32_t any_node() { return static_cast<uint32_t>(below(tree_.nodes.size())); }

  std::string_view any_word(std::string_view words) {
    const auto all = split(words, ' ');
    return all[below(all.size())];
  }

  void write_string(std::string_view content) { text_ += json::Writer().value(content).take(); }

  void write_other_string(std::string content) {
    constexpr size_t kGrowth = 40;
    if (const uint32_t donor = any_node(); below(4) == 0 && tree_.nodes[donor].kind == Kind::kString) {
      return write_string(tree_.text(donor));
    }
    const size_t size = content.size();
    content.resize(size + kGrowth);
    content.resize(LLVMFuzzerMutate(content.data(), size, content.size()));
    write_string(content);
  }

  // Of a container that is the victim, one item is left out or doubled.
  void write_items(uint32_t index, bool is_victim) {
    const bool keyed = tree_.nodes[index].kind == Kind::kObject;
    std::vector<uint32_t> items;
    for (uint32_t at = index + 1; at < tree_.after(index); at = tree_.after(keyed ? at + 1 : at)) items.push_back(at);
    if (is_victim && !items.empty()) {
      const auto item = items.begin() + static_cast<ptrdiff_t>(below(items.size()));
      if (below(2) == 0) {
        items.erase(item);
      } else {
        if (keyed) victim_ = *item;  // the first of the two gets another key
        items.push_back(uint32_t{*item});
      }
    }
    text_ += keyed ? '{' : '[';
    for (const uint32_t& item : items) {
      if (&item != items.data()) text_ += ',';
      write(item);
      if (!keyed) continue;
      text_ += ':';
      write(item + 1);
    }
    text_ += keyed ? '}' : ']';
  }

  void write(uint32_t index) {
    const bool is_victim = index == victim_;
    if (is_victim) victim_.reset();
    if (is_victim && below(10) == 0) {
      text_ += any_word(kOthers);
      return;
    }
    switch (const Kind kind = tree_.nodes[index].kind) {
      case Kind::kNull: text_ += is_victim ? any_word(kOthers) : "null"; break;
      case Kind::kFalse:
      case Kind::kTrue: text_ += (kind == Kind::kTrue) != is_victim ? "true" : "false"; break;
      case Kind::kNumber: text_ += is_victim ? any_word(kNumbers) : tree_.text(index); break;
      case Kind::kString:
        is_victim ? write_other_string(std::string(tree_.text(index))) : write_string(tree_.text(index));
        break;
      case Kind::kArray:
      case Kind::kObject: write_items(index, is_victim); break;
    }
  }

  const json::Tree& tree_;
  std::mt19937 random_;
  std::optional<uint32_t> victim_;
  std::string text_;
};

}  // namespace

std::optional<std::string> mutate_json(std::string_view text, unsigned seed) {
  if (!text.starts_with('{') && !text.starts_with('[')) return std::nullopt;
  const auto tree = json::parse_tree(text, json::ByteEscapes::kDecoded);
  if (!tree) return std::nullopt;
  return Mutator(*tree, seed).run();
}

}  // namespace cordon::fuzz
