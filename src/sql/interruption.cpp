#include "sql/interruption.h"

#include <atomic>

namespace heapreel::sql {
namespace {

std::atomic<bool> has_had_sigint = false;

}  // namespace

InterruptionScope::InterruptionScope() {
  struct sigaction action {};
  action.sa_handler = [](int) { has_had_sigint = true; };
  action.sa_flags = SA_RESTART | static_cast<int>(SA_RESETHAND);
  sigaction(SIGINT, &action, &earlier_);
}

InterruptionScope::~InterruptionScope() {
  sigaction(SIGINT, &earlier_, nullptr);
  has_had_sigint = false;
}

bool is_interrupted() {
  return has_had_sigint;
}

void check_interruption() {
  if (is_interrupted()) throw Interrupted();
}

}  // namespace heapreel::sql
