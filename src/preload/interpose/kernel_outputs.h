#pragma once

// Describes the arguments through which a libc call lets the kernel write, and makes the call. The rules of bounce.h
// hold here too.
//
// An output has pointer(), the argument as it was given; needs_bounce(); redirect(bounce), the argument to pass
// instead; and, unless the bounce copies for it, finish(result).

#include <sys/socket.h>

#include <type_traits>

#include "preload/interpose/interpose.h"
#include "preload/interpose/scratch_memory.h"

// Interposes `name` and calls the hidden definition with the remaining arguments, some of which are outputs.
#define HEAPREEL_BOUNCE(Result, name, parameters, ...)                  \
  HEAPREEL_INTERPOSE(Result, name, parameters) {                        \
    return ::heapreel::preload::call(HEAPREEL_NEXT(name), __VA_ARGS__); \
  }

namespace heapreel::preload {

// Filled from the front, with as many bytes as the call returns.
struct Filled {
  void* destination;
  size_t size;
  int receive_flags = 0;  // With MSG_TRUNC the result does not tell how much was written.
  void* stand_in = nullptr;

  void* pointer() const { return destination; }
  bool needs_bounce() const { return is_in_heap(destination); }
  void* redirect(Bounce& bounce);
  void finish(ssize_t result) const;
};

// Read or written anywhere, by a call that may also write when it fails.
struct Changed {
  Changed(void* start, size_t bytes) : destination(start), size(bytes) {}
  template <class Value>
  explicit Changed(Value* value) : Changed(value, sizeof(Value)) {}

  void* destination;
  size_t size;

  void* pointer() const { return destination; }
  bool needs_bounce() const { return is_in_heap(destination); }
  void* redirect(Bounce& bounce) const { return bounce.mirror(destination, size); }
};

// Like Changed, with the size behind a pointer: a socket's address or option.
struct Measured {
  void* destination;
  const socklen_t* size;

  void* pointer() const { return destination; }
  bool needs_bounce() const { return is_in_heap(destination); }
  void* redirect(Bounce& bounce) const;
};

// The argument of ioctl, which is a pointer only for some requests.
struct Controlled {
  void* argument;
  unsigned long request;

  void* pointer() const { return argument; }
  bool needs_bounce() const { return is_in_heap(argument); }
  void* redirect(Bounce& bounce) const;
};

// Buffers that are filled in turn.
struct Scattered {
  const iovec* parts;
  size_t count;
  int receive_flags = 0;
  iovec* stand_ins = nullptr;

  void* pointer() const { return const_cast<iovec*>(parts); }
  bool needs_bounce() const;
  void* redirect(Bounce& bounce);
  void finish(ssize_t result) const;
};

// The header of recvmsg, and all that it points to.
struct Message {
  msghdr* header;
  int flags;
  msghdr* stand_in = nullptr;

  void* pointer() const { return header; }
  bool needs_bounce() const;
  void* redirect(Bounce& bounce);
  void finish(ssize_t result) const;
};

// The headers of recvmmsg.
struct Messages {
  mmsghdr* headers;
  size_t count;
  int flags;
  mmsghdr* stand_ins = nullptr;

  void* pointer() const { return headers; }
  bool needs_bounce() const;
  void* redirect(Bounce& bounce);
  void finish(ssize_t result) const;
};

template <class Argument>
concept Output = std::is_class_v<Argument>;

template <class Result, class... Parameters, class... Arguments>
[[gnu::noinline]] Result call_through_bounce(Result (*next)(Parameters...), Arguments... arguments) {
  Bounce bounce;
  const auto redirect = [&]<class Argument>(Argument& argument) {
    if constexpr (Output<Argument>) {
      return argument.redirect(bounce);
    } else {
      return argument;
    }
  };
  bounce.begin();
  const Result result = next(static_cast<Parameters>(redirect(arguments))...);
  const auto finish = [&](const auto& argument) {
    if constexpr (requires { argument.finish(result); }) argument.finish(result);
  };
  (finish(arguments), ...);
  bounce.end();
  return result;
}

// Unless an output lies in the heap, this compiles to a few comparisons and a jump.
template <class Result, class... Parameters, class... Arguments>
[[gnu::always_inline]] inline Result call(Result (*next)(Parameters...), Arguments... arguments) {
  const auto needs_bounce = []<class Argument>(const Argument& argument) {
    if constexpr (Output<Argument>) return argument.needs_bounce();
    return false;
  };
  const auto as_given = []<class Argument>(const Argument& argument) {
    if constexpr (Output<Argument>) {
      return argument.pointer();
    } else {
      return argument;
    }
  };
  if ((needs_bounce(arguments) || ...)) [[unlikely]] {
    return call_through_bounce(next, arguments...);
  }
  return next(static_cast<Parameters>(as_given(arguments))...);
}

}  // namespace heapreel::preload
