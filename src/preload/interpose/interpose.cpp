#include "preload/interpose/interpose.h"

#include <cerrno>
#include <cstring>

#include "preload/interpose/absent_functions.h"

extern "C" [[gnu::visibility("hidden")]] heapreel::preload::Interposer __start_heapreel_interposers[];
extern "C" [[gnu::visibility("hidden")]] heapreel::preload::Interposer __stop_heapreel_interposers[];

namespace heapreel::preload {
namespace {

bool is_loaded_late = false;

// The loader takes a lock, so no lookup may be left for a signal handler or a forked child to make.
[[gnu::constructor]] void find_hidden_definitions() {
  for (Interposer& interposer : interposers()) interposer.next();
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

// The JDK asks whether libc has statx, among others, and relies on what it gets.
void* look_up_absent(void* handle, const char* name) {
  void* const found = real_dlsym()(handle, name);
  return is_in_this_library(found) ? real_dlsym()(RTLD_NEXT, name) : found;
}

}  // namespace

std::span<Interposer> interposers() {
  return {__start_heapreel_interposers, __stop_heapreel_interposers};
}

Dlsym real_dlsym() {
  static std::atomic<void*> found = nullptr;
  if (found.load(std::memory_order_relaxed) == nullptr) found = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
  return reinterpret_cast<Dlsym>(found.load(std::memory_order_relaxed));
}

void note_late_load() {
  is_loaded_late = true;
}

void* scope_behind_interposers() {
  return is_loaded_late ? RTLD_DEFAULT : RTLD_NEXT;
}

void* Interposer::find_next() {
  const int saved_errno = errno;
  void* found = version != nullptr ? dlvsym(RTLD_NEXT, name, version) : real_dlsym()(RTLD_NEXT, name);
  if (found == nullptr) {
    dlerror();
    found = stand_in_for_absent(name);
  }
  errno = saved_errno;
  return hidden = found;
}

Dlsym dlsym_for(void* handle, const char* name) {
  Interposer* const interposer = interposer_named(name);
  if (interposer == nullptr) return real_dlsym();
  if (interposer->next() == stand_in_for_absent(name)) return look_up_absent;
  return handle == RTLD_DEFAULT ? real_dlsym() : look_up_interposed;
}

bool is_in_this_library(const void* address) {
  Dl_info found{};
  Dl_info own{};
  return dladdr(address, &found) != 0 && dladdr(&is_loaded_late, &own) != 0 && found.dli_fbase == own.dli_fbase;
}

}  // namespace heapreel::preload
