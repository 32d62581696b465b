// Makes one library call for each byte of stdin, and answers with a byte, so that library.py can time it.
#include <cordon/cordon.h>
#include <unistd.h>

#include <cstdio>

int main(int /*argc*/, char** argv) {
  const cordon::Options options{.program = argv[1]};
  const auto policy = cordon::Policy::workspace(argv[2]);
  for (char call = 0; ::read(STDIN_FILENO, &call, 1) == 1;) {
    const cordon::Completion done =
        call == 'r' ? cordon::run({"true"}, policy, options) : cordon::start({"true"}, policy, options).wait();
    if (!done.ok()) std::fprintf(stderr, "%s\n%s", done.detail.c_str(), done.err.text.c_str());
    if (!done.ok() || ::write(STDOUT_FILENO, &call, 1) != 1) return 1;
  }
}
