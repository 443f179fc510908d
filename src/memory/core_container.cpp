#include "memory/core_container.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>
#include <zstd_errors.h>

#include <array>
#include <cstdlib>
#include <vector>

#include "base/linux_abi.h"
#include "format/files.h"

namespace heapreel::memory {
namespace {

using namespace std::string_view_literals;

constexpr uint64_t kMaxUnpackedSize = 2 * format::kMaxHeapSize;

std::string machine_name(uint16_t machine) {
  switch (machine) {
    case EM_386:
      return "32-bit x86";
    case EM_X86_64:
      return "x32";
    case EM_ARM:
      return "32-bit Arm";
    case EM_AARCH64:
      return "AArch64";
    case EM_PPC64:
      return "PowerPC";
    case EM_S390:
      return "s390";
    case EM_RISCV:
      return "RISC-V";
    default:
      return "ELF machine " + std::to_string(machine);
  }
}

[[noreturn]] void refuse_other_format(const std::string& path, std::string_view start) {
  constexpr std::array<std::pair<std::string_view, const char*>, 4> kFormats = {{
      {"\x1f\x8b"sv, " is compressed with gzip; unpack it first, or compress it with zstd"},
      {"\xfd\x37zXZ"sv, " is compressed with xz; unpack it first, or compress it with zstd"},
      {"\x04\x22\x4d\x18"sv, " is compressed with LZ4; unpack it first, or compress it with zstd"},
      {"JAVA PROFILE"sv, " is an HPROF heap dump, which heapreel writes but does not read"},
  }};
  for (const auto& [magic, message] : kFormats) {
    if (start.starts_with(magic)) throw Error(path + message);
  }
  throw Error(path + " is not an ELF file: expected a core dump, or a recording's folder");
}

void check_header(const std::string& path, std::string_view start) {
  if (start.empty()) throw Error(path + " is empty; if the kernel wrote it, check `ulimit -c` and the free disk space");
  if (!std::string_view(ELFMAG).starts_with(start.substr(0, SELFMAG))) refuse_other_format(path, start);
  if (start.size() < sizeof(Elf64_Ehdr)) throw Error(path + " is truncated: it ends inside its ELF header");

  const auto header = format::item_at<Elf64_Ehdr>(start, 0);
  const bool big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
  const auto in_host_order = [&](uint16_t value) { return big_endian ? __builtin_bswap16(value) : value; };
  if (in_host_order(header.e_type) != ET_CORE) {
    throw Error(path + " is an ELF program, library or object file, not a core dump");
  }
  if (big_endian || header.e_machine != EM_X86_64 || header.e_ident[EI_CLASS] != ELFCLASS64) {
    throw Error(path + " is a core from another architecture (" + machine_name(in_host_order(header.e_machine)) +
                "); only x86-64 is supported");
  }
}

class SparseTemporaryFile {
 public:
  explicit SparseTemporaryFile(std::string purpose) : purpose_(std::move(purpose)) {
    // Not /tmp, which is often in memory.
    const char* chosen = std::getenv("TMPDIR");
    folder_ = chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp";
    std::string name = folder_ + "/heapreel-core-XXXXXX";
    descriptor_ = Descriptor(mkostemp(name.data(), O_CLOEXEC));
    if (!descriptor_) fail();
    unlink(name.c_str());
  }

  uint64_t size() const { return size_; }

  void append(std::string_view bytes) {
    const bool zero = bytes.empty() || (bytes[0] == 0 && bytes.substr(1) == bytes.substr(0, bytes.size() - 1));
    size_ += bytes.size();
    if (zero ? lseek(descriptor_.get(), static_cast<off_t>(size_), SEEK_SET) < 0
             : !format::write_fully(descriptor_.get(), bytes)) {
      fail();
    }
  }

  InputFile finish() {
    if (ftruncate(descriptor_.get(), static_cast<off_t>(size_)) != 0) fail();
    return InputFile(std::move(descriptor_));
  }

 private:
  [[noreturn]] void fail() const {
    throw Error("cannot " + purpose_ + " in " + folder_ + ": " + std::strerror(errno) +
                "; set TMPDIR to a folder with room for it");
  }

  std::string purpose_;
  std::string folder_;
  Descriptor descriptor_;
  uint64_t size_ = 0;
};

// pzstd begins with a skippable frame.
bool is_zstd(std::string_view start) {
  if (start.size() < sizeof(uint32_t)) return false;
  const auto magic = format::item_at<uint32_t>(start, 0);
  return magic == ZSTD_MAGICNUMBER || (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

// A frame may claim a window of 2 GiB, however short it is. This way only the part that it fills is charged for.
void* reserve_lazily(void*, size_t size) {
  size += kPageSize;
  void* block = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (block == MAP_FAILED) return nullptr;
  *static_cast<size_t*>(block) = size;
  return static_cast<char*>(block) + kPageSize;
}

void release_reserved(void*, void* address) {
  if (address == nullptr) return;
  void* block = static_cast<char*>(address) - kPageSize;
  munmap(block, *static_cast<size_t*>(block));
}

// A stream that ends early gives a short core, which is then handled like any other.
InputFile unpack(const std::string& path, const InputFile& packed) {
  const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(
      ZSTD_createDCtx_advanced({reserve_lazily, release_reserved, nullptr}), ZSTD_freeDCtx);
  const std::string no_memory = "there is not enough memory to unpack " + path + "; unpack it with zstd first";
  if (!context) throw Error(no_memory);
  ZSTD_DCtx_setParameter(context.get(), ZSTD_d_windowLogMax, ZSTD_WINDOWLOG_MAX);
  SparseTemporaryFile unpacked("unpack " + path);
  std::vector<char> input(ZSTD_DStreamInSize());
  std::vector<char> output(ZSTD_DStreamOutSize());
  std::string header;
  for (uint64_t offset = 0; offset < packed.size(); offset += input.size()) {
    ZSTD_inBuffer in{input.data(), std::min<size_t>(input.size(), packed.size() - offset), 0};
    if (!packed.read(offset, input.data(), in.size)) throw Error("cannot read " + path);
    for (bool more = true; more;) {
      ZSTD_outBuffer out{output.data(), output.size(), 0};
      const size_t status = ZSTD_decompressStream(context.get(), &out, &in);
      if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation) throw Error(no_memory);
      if (ZSTD_isError(status) != 0) throw Error(path + " is damaged: zstd reports: " + ZSTD_getErrorName(status));
      if (header.size() < sizeof(Elf64_Ehdr)) {
        header.append(output.data(), out.pos);
        if (header.size() >= sizeof(Elf64_Ehdr)) check_header(path, header);
      }
      unpacked.append({output.data(), out.pos});
      if (unpacked.size() > kMaxUnpackedSize) throw Error(path + " unpacks to more than the limit of 2 TiB");
      more = in.pos < in.size || out.pos == out.size;
    }
  }
  if (header.empty()) throw Error(path + " is empty or truncated: its zstd stream holds no whole block");
  check_header(path, header);
  return unpacked.finish();
}

}  // namespace

InputFile open_core_content(const std::string& path) {
  auto file = InputFile::open(path);
  if (!file) {
    throw Error("cannot open " + path + ": " + (errno == ESPIPE ? "not a regular file" : std::strerror(errno)));
  }
  if (is_zstd(file->bytes())) return unpack(path, *file);
  check_header(path, file->bytes());
  return std::move(*file);
}

}  // namespace heapreel::memory
