#pragma once

// The kernel's numbers that glibc 2.17's headers lack. The release is built against those.

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <array>

#ifndef MFD_CLOEXEC
#define MFD_CLOEXEC 1U
#define MFD_ALLOW_SEALING 2U
#endif

#ifndef F_ADD_SEALS
#define F_ADD_SEALS 1033
#define F_GET_SEALS 1034
#define F_SEAL_SEAL 1
#define F_SEAL_SHRINK 2
#define F_SEAL_GROW 4
#endif

#ifndef SYS_close_range
#define SYS_close_range 436
#endif

#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441
#endif

#ifndef SYS_preadv2
#define SYS_preadv2 327
#endif

#ifndef SYS_statx
#define SYS_statx 332
#endif

#ifndef SYS_io_pgetevents
#define SYS_io_pgetevents 333
#endif

#ifndef SYS_clone3
#define SYS_clone3 435
#endif

#ifndef F_OFD_GETLK
#define F_OFD_GETLK 36
#endif

#ifndef MADV_WIPEONFORK
#define MADV_WIPEONFORK 18
#endif

#ifndef MREMAP_DONTUNMAP
#define MREMAP_DONTUNMAP 4
#endif

#ifndef EM_RISCV
#define EM_RISCV 243
#endif

#ifndef NT_FILE
#define NT_FILE 0x46494c45
#endif

namespace heapreel {

// As large as struct statx.
using ExtendedStatus = std::array<char, 256>;

}  // namespace heapreel
