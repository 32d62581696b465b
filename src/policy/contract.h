#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace cordon::policy {

inline constexpr std::string_view kContractAnnotation = "dev.cordon.contract";
inline constexpr std::string_view kContractVariable = "CORDON_CONTRACT";  // Docker has annotations only from 24
inline constexpr std::string_view kDigestPrefix = "sha256:";
inline constexpr uint64_t kLargestCounter = (uint64_t{1} << 53) - 1;  // every JSON reader holds it exactly

// A caller's claim to a grant of the host policy. It is no secret, and gives nothing by itself.
struct Contract {
  std::string grant;
  uint64_t revision = 0;
  uint64_t epoch = 0;

  // "GRANT:REVISION:EPOCH"
  static Result<Contract> parse(std::string_view text);
  // The JSON of a contract file.
  static Result<Contract> parse_file(std::string_view text);
  [[nodiscard]] std::string text() const;
  bool operator==(const Contract&) const = default;
};

// The name of a grant or a profile.
Result<std::string> parse_name(std::string_view text);

bool is_hex(std::string_view text, size_t digits);
bool is_digest(std::string_view text);

}  // namespace cordon::policy
