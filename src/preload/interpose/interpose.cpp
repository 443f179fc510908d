#include "preload/interpose/interpose.h"

#include <cerrno>
#include <cstring>
#include <span>

extern "C" [[gnu::visibility("hidden")]] heapreel::preload::Interposer __start_heapreel_interposers[];
extern "C" [[gnu::visibility("hidden")]] heapreel::preload::Interposer __stop_heapreel_interposers[];

namespace heapreel::preload {
namespace {

std::span<Interposer> interposers() {
  return {__start_heapreel_interposers, __stop_heapreel_interposers};
}

// The loader takes a lock, so no lookup may be left for a signal handler or a forked child to make.
[[gnu::constructor]] void find_hidden_definitions() {
  for (Interposer& interposer : interposers()) interposer.next();
}

long fail_as_absent() {
  errno = ENOSYS;
  return -1;
}

Interposer* interposer_named(const char* name) {
  for (Interposer& interposer : interposers()) {
    if (interposer.name[0] == name[0] && std::strcmp(interposer.name, name) == 0) return &interposer;
  }
  return nullptr;
}

void* look_up_interposed(void* handle, const char* name) {
  Interposer& interposer = *interposer_named(name);
  void* const hidden = interposer.next();
  void* const found = real_dlsym()(handle, name);
  // If the two differ, the caller may be an interposer behind this one, and would end up calling itself.
  return found == hidden ? interposer.own() : found;
}

}  // namespace

Dlsym real_dlsym() {
  static std::atomic<void*> found = nullptr;
  if (found.load(std::memory_order_relaxed) == nullptr) found = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
  return reinterpret_cast<Dlsym>(found.load(std::memory_order_relaxed));
}

void* Interposer::find_next() {
  const int saved_errno = errno;
  void* found = version != nullptr ? dlvsym(RTLD_NEXT, name, version) : real_dlsym()(RTLD_NEXT, name);
  if (found == nullptr) {
    dlerror();
    found = reinterpret_cast<void*>(&fail_as_absent);
  }
  errno = saved_errno;
  return hidden = found;
}

Dlsym dlsym_for_handle(const char* name) {
  return interposer_named(name) != nullptr ? look_up_interposed : real_dlsym();
}

}  // namespace heapreel::preload
