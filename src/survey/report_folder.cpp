#include "survey/report_folder.h"

#include <cstdlib>

#include "survey/image.h"
#include "sys/file.h"
#include "sys/places.h"

namespace cordon::survey {
namespace {

std::string home_folder() {
  if (const char* home = std::getenv("HOME"); home != nullptr && *home == '/') return home;
  const auto passwd = sys::open("/etc/passwd", O_PATH);
  return passwd ? read_home_in_passwd(*passwd, sys::outer_uid()).value_or(std::nullopt).value_or("") : "";
}

}  // namespace

std::string report_folder() {
  if (!sys::is_rootless()) return "/var/lib/cordon";
  const std::string home = home_folder();
  return home.starts_with('/') ? home + "/.local/state/cordon" : "";
}

}  // namespace cordon::survey
