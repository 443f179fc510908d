#pragma once

#include <dlfcn.h>

#include <atomic>
#include <span>

#define HEAPREEL_EXPORT extern "C" [[gnu::visibility("default")]]

// Begins the definition of a function that hides libc's `name`. In its body, HEAPREEL_NEXT(name) is the hidden one.
// The C++ name differs from the symbol, so that libc's declaration, with its noexcept and nonnull, does not apply.
#define HEAPREEL_INTERPOSE(Result, name, parameters) HEAPREEL_INTERPOSE_VERSION(Result, name, nullptr, parameters)

// The same, for a function that glibc keeps only for old binaries, under `version`.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define HEAPREEL_INTERPOSE_VERSION(Result, name, version, parameters)                                                \
  HEAPREEL_EXPORT Result own_##name parameters __asm__(#name);                                                       \
  [[gnu::alias(#name)]] static Result local_##name parameters;                                                       \
  [[gnu::used, gnu::section("heapreel_interposers")]] static constinit ::heapreel::preload::Interposer entry_##name{ \
      #name, version, [] { return reinterpret_cast<void*>(&local_##name); }};                                        \
  Result own_##name parameters
// NOLINTEND(bugprone-macro-parentheses)

#define HEAPREEL_NEXT(name) reinterpret_cast<decltype(&own_##name)>(entry_##name.next())

namespace heapreel::preload {

using Dlsym = void* (*)(void*, const char*);

// The dlsym that the process would use without this library.
Dlsym real_dlsym();

// A library that is loaded into a running JVM comes last for the loader, and hides nothing until calls are redirected.
void note_late_load();
// The handle on which dlsym finds what the interposers hide.
void* scope_behind_interposers();

// One HEAPREEL_INTERPOSE. The linker lays them out as an array, so the size must equal the alignment.
struct alignas(32) Interposer {
  // Safe in a signal handler once this library's constructors have run, and usable before. If libc lacks the function,
  // this is a stand-in.
  void* next() {
    void* const known = hidden.load(std::memory_order_relaxed);
    return known != nullptr ? known : find_next();
  }
  [[gnu::cold]] void* find_next();

  const char* name;
  const char* version;
  // A cast is no constant, and an entry that was initialised at run time would forget what had been looked up.
  void* (*own)();
  std::atomic<void*> hidden = nullptr;
};

std::span<Interposer> interposers();
// These two have no Interposer.
void set_hidden_mmaps(void* mmap, void* mmap64);

// A lookup on a library's handle, as the foreign-function API and JNA make, passes preloaded libraries by. Returns a
// dlsym that answers with our definition of `name` in place of libc's, and with none where libc has none.
Dlsym dlsym_for(void* handle, const char* name);

bool is_in_this_library(const void* address);

}  // namespace heapreel::preload
