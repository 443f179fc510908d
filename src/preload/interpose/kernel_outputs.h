#pragma once

// Describes the arguments through which a libc call lets the kernel write, and makes the call. The rules of
// scratch_memory.h hold here too.
//
// An output has pointer(), the argument as it was given; reaches_heap(); redirect(scratch), the argument to pass
// instead; and, unless the scratch memory copies for it, finish(result).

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
  bool reaches_heap() const { return is_in_heap(destination); }
  void* redirect(ScratchMemory& scratch);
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
  bool reaches_heap() const { return size != 0 && is_in_heap(destination); }
  void* redirect(ScratchMemory& scratch) const { return size != 0 ? scratch.mirror(destination, size) : destination; }
};

// Like Changed, with the size behind a pointer: a socket's address or option.
struct Measured {
  void* destination;
  const socklen_t* size;

  void* pointer() const { return destination; }
  bool reaches_heap() const { return is_in_heap(destination); }
  void* redirect(ScratchMemory& scratch) const;
};

// The argument of ioctl, which is a pointer only for some requests.
struct Controlled {
  void* argument;
  unsigned long request;

  void* pointer() const { return argument; }
  bool reaches_heap() const { return is_in_heap(argument); }
  void* redirect(ScratchMemory& scratch) const;
};

// Buffers that are filled in turn.
struct Scattered {
  const iovec* parts;
  size_t count;
  int receive_flags = 0;
  iovec* stand_ins = nullptr;

  void* pointer() const { return const_cast<iovec*>(parts); }
  bool reaches_heap() const;
  void* redirect(ScratchMemory& scratch);
  void finish(ssize_t result) const;
};

// The header of recvmsg, and all that it points to.
struct Message {
  msghdr* header;
  int flags;
  msghdr* stand_in = nullptr;

  void* pointer() const { return header; }
  bool reaches_heap() const;
  void* redirect(ScratchMemory& scratch);
  void finish(ssize_t result) const;
};

// The headers of recvmmsg.
struct Messages {
  mmsghdr* headers;
  size_t count;
  int flags;
  mmsghdr* stand_ins = nullptr;

  void* pointer() const { return headers; }
  bool reaches_heap() const;
  void* redirect(ScratchMemory& scratch);
  void finish(ssize_t result) const;
};

size_t size_written_by_fcntl(int command);

template <class Argument>
concept Output = std::is_class_v<Argument>;

template <class Result, class... Parameters, class... Arguments>
[[gnu::noinline]] Result call_with_scratch(Result (*next)(Parameters...), Arguments... arguments) {
  ScratchMemory scratch;
  const auto redirect = [&]<class Argument>(Argument& argument) {
    if constexpr (Output<Argument>) {
      return argument.redirect(scratch);
    } else {
      return argument;
    }
  };
  scratch.begin();
  const Result result = next(static_cast<Parameters>(redirect(arguments))...);
  const auto finish = [&](const auto& argument) {
    if constexpr (requires { argument.finish(result); }) argument.finish(result);
  };
  (finish(arguments), ...);
  scratch.end();
  return result;
}

// Unless an output lies in the heap, this compiles to a few comparisons and a jump.
template <class Result, class... Parameters, class... Arguments>
[[gnu::always_inline]] inline Result call(Result (*next)(Parameters...), Arguments... arguments) {
  const auto reaches_heap = []<class Argument>(const Argument& argument) {
    if constexpr (Output<Argument>) return argument.reaches_heap();
    return false;
  };
  const auto as_given = []<class Argument>(const Argument& argument) {
    if constexpr (Output<Argument>) {
      return argument.pointer();
    } else {
      return argument;
    }
  };
  if ((reaches_heap(arguments) || ...)) [[unlikely]] {
    return call_with_scratch(next, arguments...);
  }
  return next(static_cast<Parameters>(as_given(arguments))...);
}

}  // namespace heapreel::preload
