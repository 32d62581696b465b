#pragma once

#include <string>

#include "selftest/stage.h"
#include "selftest/task.h"

namespace cordon::selftest {

// What is being confirmed.
struct Subject {
  std::string runtime;  // a program or, with an engine, what its --runtime takes
  std::string engine;   // "docker", "podman" or ""
};

// Starts each trial's container, asking for all that the contract forbids.
class Launcher {
 public:
  Launcher(const Subject& subject, const Stage& stage) : subject_(subject), stage_(stage) {}

  Result<> prepare();
  [[nodiscard]] Task start(Trial trial) const;
  [[nodiscard]] Task start_control(Trial trial) const;
  // Removes whatever is left of the containers, and the image.
  [[nodiscard]] Result<> clean_up() const;

 private:
  [[nodiscard]] std::string id_of(Trial trial) const;
  [[nodiscard]] std::string image() const { return "localhost/" + stage_.name(); }
  [[nodiscard]] std::string config(Trial trial) const;
  [[nodiscard]] Words engine_command(Trial trial) const;
  [[nodiscard]] Result<> call(std::string_view action, const Words& command) const;

  const Subject& subject_;
  const Stage& stage_;
  bool has_image_ = false;
};

}  // namespace cordon::selftest
