#pragma once

#include <cordon/cordon.h>
#include <gmock/gmock.h>

#define EXPECT_REFUSED(call, text) \
  EXPECT_THAT([&] { static_cast<void>(call); }, testing::ThrowsMessage<cordon::Exception>(testing::HasSubstr(text)))
