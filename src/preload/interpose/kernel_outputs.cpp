#include "preload/interpose/kernel_outputs.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <climits>
#include <optional>

#include "base/linux_abi.h"
#include "memory/live_memory.h"

namespace heapreel::preload {
namespace {

// Some requests are followed by an array that their encoded size leaves out.
constexpr size_t kControlSlack = 64 << 10;
constexpr size_t kLargestUnencodedSize = 256;

// The kernel answers a bad pointer with EFAULT, so looking at one first must not crash.
template <class Value>
std::optional<Value> peek(const Value* pointer) {
  Value value;
  if (!memory::LiveMemory().read(Address::of(pointer), &value, sizeof value)) return std::nullopt;
  return value;
}

// Null if the array is unreadable, or memory has run out.
template <class Value>
Value* copy_of(ScratchMemory& scratch, const Value* values, size_t count) {
  void* const copy = scratch.allocate(count * sizeof(Value));
  const bool copied = copy != nullptr && memory::LiveMemory().read(Address::of(values), copy, count * sizeof(Value));
  return copied ? static_cast<Value*>(copy) : nullptr;
}

// Requests from before the number encoded a direction and a size.
bool is_unencoded_query(uint32_t request) {
  constexpr auto kQueries = std::to_array<uint32_t>(
      {FIONREAD,       FIOQSIZE,       TIOCOUTQ,      TIOCGWINSZ,     TIOCGPGRP,  TIOCGSID,      TIOCMGET,
       TIOCGETD,       TIOCGSERIAL,    TIOCGICOUNT,   TCGETS,         SIOCATMARK, SIOCGPGRP,     SIOCGIFNAME,
       SIOCGIFCONF,    SIOCGIFFLAGS,   SIOCGIFADDR,   SIOCGIFDSTADDR, SIOCGIFMTU, SIOCGIFHWADDR, SIOCGIFINDEX,
       SIOCGIFBRDADDR, SIOCGIFNETMASK, SIOCGIFTXQLEN, SIOCGARP,       BLKGETSIZE, BLKSSZGET,     BLKPBSZGET,
       BLKROGET,       FIGETBSZ,       FIBMAP});
  return std::find(kQueries.begin(), kQueries.end(), request) != kQueries.end();
}

bool points_into_heap(const msghdr& header) {
  return is_in_heap(header.msg_name) || is_in_heap(header.msg_control) ||
         Scattered{header.msg_iov, header.msg_iovlen}.reaches_heap();
}

void redirect_parts(ScratchMemory& scratch, msghdr& copy, int flags) {
  copy.msg_name = scratch.mirror(copy.msg_name, copy.msg_namelen);
  copy.msg_control = scratch.mirror(copy.msg_control, copy.msg_controllen);
  copy.msg_iov = static_cast<iovec*>(Scattered{copy.msg_iov, copy.msg_iovlen, flags}.redirect(scratch));
}

void finish_message(msghdr& header, const msghdr& copy, int flags, ssize_t size) {
  if (copy.msg_iov != header.msg_iov) Scattered{header.msg_iov, header.msg_iovlen, flags, copy.msg_iov}.finish(size);
  header.msg_namelen = copy.msg_namelen;
  header.msg_controllen = copy.msg_controllen;
  header.msg_flags = copy.msg_flags;
}

}  // namespace

size_t size_written_by_fcntl(int command) {
  if (command == F_GETLK || command == F_OFD_GETLK) return sizeof(struct flock);
  return command == F_GETOWN_EX ? sizeof(f_owner_ex) : 0;
}

void* Filled::redirect(ScratchMemory& scratch) {
  return stand_in =
             (receive_flags & MSG_TRUNC) != 0 ? scratch.mirror(destination, size) : scratch.stand_in(destination, size);
}

void Filled::finish(ssize_t result) const {
  if (result > 0 && (receive_flags & MSG_TRUNC) == 0) deliver(destination, stand_in, std::min<size_t>(result, size));
}

void* Measured::redirect(ScratchMemory& scratch) const {
  const std::optional<socklen_t> bytes = peek(size);
  return bytes && *bytes <= INT_MAX ? scratch.mirror(destination, *bytes) : destination;
}

void* Controlled::redirect(ScratchMemory& scratch) const {
  const bool is_encoded_query = (_IOC_DIR(request) & _IOC_READ) != 0;
  // Any other argument may be a number that only looks like an address in the heap.
  if (!is_encoded_query && !is_unencoded_query(request)) return argument;
  const Address start = Address::of(argument);
  const size_t size = is_encoded_query ? _IOC_SIZE(request) + kControlSlack : kLargestUnencodedSize;
  return scratch.mirror(argument, (start + size).page_ceiling() - start);
}

bool Scattered::reaches_heap() const {
  if (RecordingState::shown_heap().empty() || count > IOV_MAX) return false;
  for (size_t index = 0; index < count; ++index) {
    const std::optional<iovec> part = peek(parts + index);
    if (!part) return false;
    if (is_in_heap(part->iov_base)) return true;
  }
  return false;
}

void* Scattered::redirect(ScratchMemory& scratch) {
  stand_ins = reaches_heap() ? copy_of(scratch, parts, count) : nullptr;
  if (stand_ins == nullptr) return pointer();
  for (iovec& part : std::span(stand_ins, count)) {
    part.iov_base = Filled{part.iov_base, part.iov_len, receive_flags}.redirect(scratch);
  }
  return stand_ins;
}

void Scattered::finish(ssize_t result) const {
  for (size_t index = 0; stand_ins != nullptr && index < count && result > 0; ++index) {
    const iovec& part = stand_ins[index];
    Filled{parts[index].iov_base, part.iov_len, receive_flags, part.iov_base}.finish(result);
    result -= static_cast<ssize_t>(part.iov_len);
  }
}

bool Message::reaches_heap() const {
  if (RecordingState::shown_heap().empty()) return false;
  const std::optional<msghdr> seen = peek(header);
  return seen && (is_in_heap(header) || points_into_heap(*seen));
}

void* Message::redirect(ScratchMemory& scratch) {
  stand_in = copy_of(scratch, header, 1);
  if (stand_in == nullptr) return header;
  redirect_parts(scratch, *stand_in, flags);
  return stand_in;
}

void Message::finish(ssize_t result) const {
  if (stand_in != nullptr && result >= 0) finish_message(*header, *stand_in, flags, result);
}

bool Messages::reaches_heap() const {
  for (size_t index = 0; index < count; ++index) {
    if (RecordingState::shown_heap().empty() || !peek(headers + index)) return false;
    if (Message{&headers[index].msg_hdr, flags}.reaches_heap()) return true;
  }
  return false;
}

void* Messages::redirect(ScratchMemory& scratch) {
  stand_ins = copy_of(scratch, headers, count);
  if (stand_ins == nullptr) return headers;
  for (mmsghdr& copy : std::span(stand_ins, count)) redirect_parts(scratch, copy.msg_hdr, flags);
  return stand_ins;
}

void Messages::finish(ssize_t result) const {
  for (ssize_t index = 0; stand_ins != nullptr && index < result; ++index) {
    headers[index].msg_len = stand_ins[index].msg_len;
    finish_message(headers[index].msg_hdr, stand_ins[index].msg_hdr, flags, stand_ins[index].msg_len);
  }
}

}  // namespace heapreel::preload
