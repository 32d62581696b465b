#include "survey/interpreters.h"

#include <algorithm>
#include <cstdlib>

#include "base/path.h"
#include "base/text.h"
#include "sys/file.h"

namespace cordon::survey {
namespace {

struct Language {
  std::string_view name;
  std::string_view library;   // the folders of its standard library, from the prefix
  std::string_view landmark;  // a file in one of them
  std::string_view real_program;
};

constexpr Language kPython{"Python", "lib/python* lib64/python* lib/pypy*", "os.py",
                           "python3 -c 'import sys; print(sys.executable)'"};
constexpr Language kRuby{"Ruby", "lib/ruby/* lib64/ruby/* share/ruby*", "erb.rb", "ruby -e 'puts RbConfig.ruby'"};

bool exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

bool is_installation(const Grants& grants, const Language& language, std::string_view prefix) {
  return std::ranges::any_of(split(language.library, ' '), [&](std::string_view pattern) {
    return std::ranges::any_of(grants.expand(path::join(prefix, pattern)), [&](const std::string& folder) {
      return exists(path::join(folder, language.landmark));
    });
  });
}

// A workload may have written what named `programs`, so nothing is granted but the code of a real installation.
Result<> add_installation(Grants& grants, const Language& language, std::string_view programs) {
  const std::string_view prefix = path::parent(programs);
  if (!is_installation(grants, language, prefix)) {
    return fail("{} is not part of a {} installation; for a shim, give what `{}` prints", quote(programs),
                language.name, language.real_program);
  }
  for (const char* part : {"bin", "lib", "lib64", "include"}) TRY(grants.add_if_present(path::join(prefix, part)));
  const bool is_brewed = prefix.find("/Cellar/") != std::string_view::npos;  // its libraries are other packages
  return is_brewed ? grants.add_preset(*policy::find_preset("brew")) : Result<>();
}

Result<std::string> locate(const Grants& grants, const std::string& name) {
  if (name.find('/') != std::string::npos) return grants.absolute(name);
  if (const auto found = find_program(name)) return grants.absolute(*found);
  return fail("{} is not in PATH", quote(name));
}

Result<Interpreter> add_program(Grants& grants, const Language& language, const std::string& path) {
  TRY_ASSIGN(const Route route, grants.follow(path));
  if (!route.is_file()) return fail("{} is not a program; name the interpreter itself", quote(path));
  const std::string programs(path::parent(route.end.path));
  TRY(add_installation(grants, language, programs));
  return Interpreter{programs};
}

std::string home_in(std::string_view settings) {
  while (!settings.empty()) {
    std::string_view line = take_until(settings, '\n');
    if (trim(take_until(line, '=')) == "home") return std::string(trim(line));
  }
  return {};
}

}  // namespace

std::optional<std::string> find_program(const std::string& name) {
  const auto runs = [](const std::string& path) {
    sys::Status status{};
    return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && ::access(path.c_str(), X_OK) == 0;
  };
  if (name.find('/') != std::string::npos) return runs(name) ? std::optional(name) : std::nullopt;
  const char* folders = std::getenv("PATH");
  for (const std::string_view folder : split(folders == nullptr ? "/usr/bin:/bin" : folders, ':')) {
    if (std::string path = path::join(folder, name); runs(path)) return path;
  }
  return std::nullopt;
}

Result<Interpreter> add_python(Grants& grants, const std::string& path) {
  TRY_ASSIGN(const std::string program, locate(grants, path));
  const std::string prefix(path::parent(path::parent(program)));
  return exists(prefix + "/pyvenv.cfg") ? add_python_venv(grants, prefix) : add_program(grants, kPython, program);
}

Result<Interpreter> add_ruby(Grants& grants, const std::string& path) {
  return locate(grants, path).and_then([&](const std::string& program) { return add_program(grants, kRuby, program); });
}

Result<Interpreter> add_python_venv(Grants& grants, const std::string& folder) {
  TRY_ASSIGN(const std::string top, grants.add(folder, Access::kImplied));
  const auto settings = sys::open(top + "/pyvenv.cfg", O_PATH | O_NOFOLLOW).and_then([](const sys::Fd& file) {
    return sys::read_regular_file(file, kibibytes(64));
  });
  const std::string home = home_in(settings.value_or(""));
  if (!home.starts_with('/')) return fail("{} has no pyvenv.cfg that names its Python's home", quote(folder));
  TRY_ASSIGN(const Route base, grants.follow(home));
  TRY_ASSIGN(const Route program, grants.follow(top + "/bin/python"));
  const bool is_copy = !program.is_file() || path::within(program.end.path, top);
  TRY(add_installation(grants, kPython, is_copy ? base.end.path : path::parent(program.end.path)));
  return Interpreter{top + "/bin", top};
}

}  // namespace cordon::survey
