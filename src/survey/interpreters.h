#pragma once

#include <optional>
#include <string>

#include "survey/grants.h"

// Works out what an interpreter needs from its files alone: running it would run it outside the box.
namespace cordon::survey {

struct Interpreter {
  std::string program_folder;  // for the front of PATH
  std::string virtual_environment;
};

// A name with no slash is looked up in the invoker's PATH.
Result<Interpreter> add_python(Grants& grants, const std::string& path);
Result<Interpreter> add_ruby(Grants& grants, const std::string& path);
Result<Interpreter> add_python_venv(Grants& grants, const std::string& folder);

// As the invoker's shell would find it.
std::optional<std::string> find_program(const std::string& name);

}  // namespace cordon::survey
