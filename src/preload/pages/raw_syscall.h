#pragma once

#include <sys/syscall.h>
#include <sys/types.h>

#include <type_traits>

namespace heapreel::preload {

template <class T>
concept WholeRegister = std::alignment_of_v<T>
== 8 && std::is_scalar_v<T>;

// Goes past every interposer, ours too, and leaves errno alone: a failure is minus its number. Safe in the handler.
template <WholeRegister A = long, WholeRegister B = long, WholeRegister C = long, WholeRegister D = long>
long raw_syscall(long number, A first = 0, B second = 0, C third = 0, D fourth = 0, long fifth = 0, long sixth = 0) {
  register D r10 asm("r10") = fourth;
  register long r8 asm("r8") = fifth;
  register long r9 asm("r9") = sixth;
  asm volatile("syscall"
               : "+a"(number)
               : "D"(first), "S"(second), "d"(third), "r"(r10), "r"(r8), "r"(r9)
               : "rcx", "r11", "memory");
  return number;
}

// gettid(), which glibc has only from 2.30.
inline pid_t own_thread_id() {
  return static_cast<pid_t>(raw_syscall(SYS_gettid));
}

}  // namespace heapreel::preload
