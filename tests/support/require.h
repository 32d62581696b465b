#pragma once

#include <stdexcept>

#include "base/format.h"

namespace cordon::test {

[[noreturn]] inline void unmet(const char* file, int line, const char* condition) {
  throw std::logic_error(cordon::format("{}:{}: {} does not hold", file, line, condition));
}

}  // namespace cordon::test

// Throws, which fails a unit test and a property, and is a crash to a fuzzer.
#define REQUIRE(...) ((__VA_ARGS__) ? void() : ::cordon::test::unmet(__FILE__, __LINE__, #__VA_ARGS__))
