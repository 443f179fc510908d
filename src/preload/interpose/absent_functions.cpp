#include "preload/interpose/absent_functions.h"

#include <cerrno>
#include <string_view>

#include "preload/pages/raw_syscall.h"

namespace heapreel::preload {
namespace {

template <long kNumber>
long forward_to_kernel(long first, long second, long third, long fourth) {
  const long result = kNumber < 0 ? -ENOSYS : raw_syscall(kNumber, first, second, third, fourth);
  if (result >= 0) return result;
  errno = static_cast<int>(-result);
  return -1;
}

}  // namespace

void* stand_in_for_absent(const char* name) {
  std::string_view call = name;
  if (call.ends_with("64")) call.remove_suffix(2);
  return reinterpret_cast<void*>(call == "stat"      ? forward_to_kernel<SYS_stat>
                                 : call == "lstat"   ? forward_to_kernel<SYS_lstat>
                                 : call == "fstat"   ? forward_to_kernel<SYS_fstat>
                                 : call == "fstatat" ? forward_to_kernel<SYS_newfstatat>
                                                     : forward_to_kernel<-1>);
}

}  // namespace heapreel::preload
