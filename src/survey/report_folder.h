#pragma once

#include <string>

namespace cordon::survey {

// Where the calling user's reports are kept, and so what no mount may show. Empty for a user with no home.
std::string report_folder();

}  // namespace cordon::survey
