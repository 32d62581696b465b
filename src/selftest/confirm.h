#pragma once

#include "selftest/launcher.h"
#include "selftest/verdict.h"

namespace cordon::selftest {

// Runs every probe under the subject, and its control. Fails only when it cannot set up or clean up.
Result<std::vector<Judgement>> confirm(const Subject& subject);

}  // namespace cordon::selftest
