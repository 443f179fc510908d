#pragma once

#include <atomic>
#include <ctime>

namespace heapreel::preload {

// Shows an object to any thread, until one thread takes it back to destroy it.
template <class T>
class Replaceable {
 public:
  // Keeps the object alive, if there is one. Safe in the handler.
  class Use {
   public:
    explicit Use(Replaceable& slot) : slot_(slot) {
      ++slot.users_;
      object_ = slot.object_;
    }
    Use(const Use&) = delete;
    ~Use() { --slot_.users_; }

    explicit operator bool() const { return object_ != nullptr; }
    T* operator->() const { return object_; }
    T& operator*() const { return *object_; }

   private:
    Replaceable& slot_;
    T* object_;
  };

  void show(T& object) { object_ = &object; }

  // Returns once nobody uses it. The caller must have no Use of its own.
  void take_back() {
    constexpr timespec kNap = {0, 100'000};
    object_ = nullptr;
    while (users_ != 0) nanosleep(&kNap, nullptr);
  }

 private:
  std::atomic<T*> object_ = nullptr;
  std::atomic<int> users_ = 0;
};

}  // namespace heapreel::preload
