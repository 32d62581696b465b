#include "sys/cpus.h"

#include <sched.h>

#include <csignal>

namespace cordon::sys {
namespace {

bool find_other_cpus(cpu_set_t& allowed, cpu_set_t& others) {
  const int current = ::sched_getcpu();
  if (current < 0 || ::sched_getaffinity(0, sizeof allowed, &allowed) < 0) return false;
  others = allowed;
  CPU_CLR(current, &others);
  return CPU_COUNT(&others) > 0;
}

}  // namespace

int start_thread_elsewhere(pthread_t& thread, void* (*run)(void*), void* argument) {
  pthread_attr_t attributes;
  ::pthread_attr_init(&attributes);
  cpu_set_t allowed, others;
  if (find_other_cpus(allowed, others)) ::pthread_attr_setaffinity_np(&attributes, sizeof others, &others);
  sigset_t all;
  ::sigfillset(&all);
  int code = ::pthread_attr_setsigmask_np(&attributes, &all);
  if (code == 0) code = ::pthread_create(&thread, &attributes, run, argument);
  ::pthread_attr_destroy(&attributes);
  return code;
}

void step_aside() {
  cpu_set_t allowed, others;
  if (!find_other_cpus(allowed, others) || ::sched_setaffinity(0, sizeof others, &others) < 0) return;
  ::sched_setaffinity(0, sizeof allowed, &allowed);
}

}  // namespace cordon::sys
