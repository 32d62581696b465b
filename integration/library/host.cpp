// A program that uses the library, for the tests that need a whole process. Usage: cordon-library-host MODE WORD...
#include <cordon/cordon.h>
#include <unistd.h>

#include <cstdio>
#include <future>

namespace {

using Words = std::vector<std::string>;

// Starts a shell line from a thread that then ends, and holds it until stdin says what to do.
int hold(const std::string& line) {
  const auto start = [&] { return cordon::start_shell(line, cordon::Policy::workspace()); };
  const cordon::Run run = std::async(std::launch::async, start).get();
  const int order = std::getchar();
  if (order == 'x') ::execl("/bin/cat", "cat", nullptr);
  if (order == 'f' && ::fork() == 0) std::getchar();  // outlives us, with a copy of every descriptor
  ::_exit(0);
}

// Prints its words from inside the box, and then runs the last as a shell line.
int relaunch(const Words& words) {
  std::printf("start\n");
  cordon::relaunch(cordon::Policy::workspace());
  cordon::relaunch(cordon::Policy());
  for (const std::string& word : words) std::printf("<%s>", word.c_str());
  std::fflush(stdout);
  return ::execl("/bin/sh", "sh", "-c", words.back().c_str(), nullptr);
}

int show(const cordon::Verdict& verdict) {
  for (const std::string& problem : verdict.problems) std::fprintf(stderr, "%s\n", problem.c_str());
  std::fputs(verdict.json.c_str(), stdout);
  return verdict ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) try {
  const Words words(argv + 1, argv + argc);
  const std::string& mode = words.at(0);
  if (mode == "hold") return hold(words.at(1));
  if (mode == "block") return cordon::run_shell(words.at(1), cordon::Policy::workspace()).status;
  if (mode == "relaunch") return relaunch(words);
  if (mode == "available") return show(cordon::available());
  if (mode == "confirm") return show(cordon::confirm());
  return 2;
} catch (const cordon::Exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 3;
}
