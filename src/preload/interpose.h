#pragma once

#include <dlfcn.h>

#include <atomic>

#define HEAPREEL_EXPORT extern "C" [[gnu::visibility("default")]]

namespace heapreel::preload {

using Dlsym = void* (*)(void*, const char*);

// The dlsym that the process would use without this library.
Dlsym real_dlsym();

// The definition that one of ours hides. Found on first use, since other libraries' constructors may call before ours.
template <class Function>
class Next {
 public:
  constexpr explicit Next(const char* name) : name_(name) {}

  Function* get() {
    if (found_.load(std::memory_order_relaxed) == nullptr) found_ = real_dlsym()(RTLD_NEXT, name_);
    return reinterpret_cast<Function*>(found_.load(std::memory_order_relaxed));
  }

 private:
  const char* name_;
  std::atomic<void*> found_ = nullptr;
};

}  // namespace heapreel::preload
