#include "ops/bundle.h"

#include "base/path.h"
#include "base/text.h"
#include "spec/parse.h"
#include "sys/file.h"

namespace cordon::ops {

Result<spec::Spec> load_config(const std::string& bundle) {
  const std::string path = path::join(bundle, "config.json");
  TRY_ASSIGN(const sys::Fd file, sys::open(path, O_PATH));
  auto text = sys::read_regular_file(file, spec::kLargestConfig);
  if (!text) return prefixed("read " + quote(path), std::move(text.error()));
  return in_context("config.json", spec::parse_config(*text, bundle));
}

Result<> write_example_config(const std::string& bundle, bool rootless) {
  const std::string path = path::join(bundle, "config.json");
  auto opened = sys::open(path, O_WRONLY | O_CREAT | O_EXCL, 0666);
  if (failed_with(opened, EEXIST)) return fail("file {} exists; remove it first", quote(path));
  TRY_ASSIGN(const sys::Fd file, std::move(opened));
  auto written =
      in_context(quote(path), sys::write_all(file, spec::example_config(rootless, ::geteuid(), ::getegid())));
  if (!written) ::unlink(path.c_str());
  return written;
}

}  // namespace cordon::ops
