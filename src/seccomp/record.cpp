#include "seccomp/record.h"

#include <sodium/crypto_generichash_blake2b.h>
#include <sodium/utils.h>

#include <algorithm>
#include <cstring>

namespace cordon::seccomp {
namespace {

constexpr uint32_t kRecordVersion = 1;
constexpr size_t kDigestSize = crypto_generichash_blake2b_BYTES;
constexpr int kBase64 = sodium_base64_VARIANT_ORIGINAL;

// The instructions follow it, and then the checksum.
struct Header {
  uint32_t version;
  uint32_t flags;
};

const unsigned char* bytes_of(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }
unsigned char* room_in(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

Failure damaged() { return fail("read the stored system-call filter: it is damaged"); }

}  // namespace

// Without sodium_init, which waits for entropy, this hash just uses its portable code.
std::string digest(std::string_view data, std::string_view key) {
  std::string result(kDigestSize, '\0');
  crypto_generichash_blake2b(room_in(result), result.size(), bytes_of(data), data.size(), bytes_of(key), key.size());
  return result;
}

std::string pack(const Filter& filter, std::string_view key) {
  const Header header{kRecordVersion, filter.flags};
  std::string record(reinterpret_cast<const char*>(&header), sizeof header);
  record.append(reinterpret_cast<const char*>(filter.instructions.data()), std::span(filter.instructions).size_bytes());
  return record + digest(record, key);
}

Result<Filter> unpack(std::string_view record, std::string_view key) {
  Header header{};
  if (record.size() < sizeof header + kDigestSize) return damaged();
  std::memcpy(&header, record.data(), sizeof header);
  if (header.version != kRecordVersion) {
    return fail("read the stored system-call filter: it has format {}, and this Cordon reads {}", header.version,
                kRecordVersion);
  }
  const std::string_view content = record.substr(0, record.size() - kDigestSize);
  const std::string_view code = content.substr(sizeof header);
  if (code.size() % sizeof(sock_filter) != 0 || !record.ends_with(digest(content, key))) return damaged();
  Filter filter{std::vector<sock_filter>(code.size() / sizeof(sock_filter)), header.flags};
  std::copy(code.begin(), code.end(), reinterpret_cast<char*>(filter.instructions.data()));
  return filter;
}

std::string encode(const Filter& filter) {
  const std::string record = pack(filter);
  std::string text(sodium_base64_encoded_len(record.size(), kBase64), '\0');
  sodium_bin2base64(text.data(), text.size(), bytes_of(record), record.size(), kBase64);
  text.pop_back();  // the terminator
  return text;
}

Result<Filter> decode(std::string_view text) {
  std::string record(text.size(), '\0');
  size_t size = 0;
  if (text.empty() || sodium_base642bin(room_in(record), record.size(), text.data(), text.size(), nullptr, &size,
                                        nullptr, kBase64) != 0) {
    return damaged();
  }
  record.resize(size);
  return unpack(record);
}

}  // namespace cordon::seccomp
