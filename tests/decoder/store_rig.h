#pragma once

#include <sys/mman.h>
#include <ucontext.h>

#include <csignal>
#include <string>

#include "format/records.h"

namespace heapreel::test {

// Runs one instruction on this CPU against write-protected memory, and notes what the recorder would at the fault.
class StoreRig {
 public:
  static constexpr size_t kScratchSize = 8 * kPageSize;

  struct Input {
    std::string instruction;
    format::Registers registers{};  // rsp is left alone.
    uint8_t vector_register = 0;
    std::string vector_value;  // vector_size() bytes.
    uint16_t mask = 0;         // For k1.
    bool uses_x87 = false;
    Address protect_from;          // Scratch pages below this one stay writable.
    bool saves_registers = false;  // At the start of the scratch memory, once the instruction is done.
    // Runs at the fault, once the memory is writable.
    void (*handler)(Address fault, ucontext_t& context) = nullptr;
  };

  struct Fault {
    Address address;
    Address pc;
    format::Registers registers{};
    std::array<char, kScratchSize> memory{};
  };

  StoreRig() {
    void* pages = mmap(nullptr, kPageSize + kScratchSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    code_ = static_cast<char*>(pages);
  }
  ~StoreRig() { munmap(code_, kPageSize + kScratchSize); }
  StoreRig(const StoreRig&) = delete;
  StoreRig& operator=(const StoreRig&) = delete;

  static size_t vector_size() {
    return __builtin_cpu_supports("avx512f") ? 64 : __builtin_cpu_supports("avx") ? 32 : 16;
  }
  char* scratch() const { return code_ + kPageSize; }
  Address instruction_address() const { return Address::of(code_ + kInstructionOffset); }
  // Its address is null if the last run did not fault.
  const Fault& fault() const { return fault_; }

  // Returns the zero flag that the instruction left.
  bool run(const Input& input) {
    std::string code = prologue(input);
    code.resize(kInstructionOffset, '\x90');
    code += input.instruction;
    if (input.saves_registers) save_registers(code);
    code += epilogue(input);
    mprotect(code_, kPageSize, PROT_READ | PROT_WRITE);
    code.copy(code_, code.size());
    mprotect(code_, kPageSize, PROT_READ | PROT_EXEC);

    running_ = this;
    handler_ = input.handler;
    fault_.address = {};
    struct sigaction action {};
    struct sigaction previous {};
    action.sa_sigaction = on_fault;
    action.sa_flags = static_cast<int>(SA_SIGINFO | SA_RESETHAND);
    sigaction(SIGSEGV, &action, &previous);
    const Address first = input.protect_from.page_floor();
    mprotect(reinterpret_cast<void*>(first.value), Address::of(scratch() + kScratchSize) - first, PROT_READ);
    const bool zero = reinterpret_cast<bool (*)()>(code_)();
    mprotect(scratch(), kScratchSize, PROT_READ | PROT_WRITE);
    sigaction(SIGSEGV, &previous, nullptr);
    return zero;
  }

 private:
  static constexpr size_t kInstructionOffset = 256;

  static std::string bytes(std::initializer_list<int> values) { return {values.begin(), values.end()}; }

  static std::string load(int number, uint64_t value) {
    return bytes({0x48 | number >> 3, 0xb8 | (number & 7)}) + std::string(reinterpret_cast<char*>(&value), 8);
  }

  // From [rax].
  static std::string load_vector(int number) {
    const int modrm = (number & 7) << 3;
    const int not_bit3 = (number & 8) != 0 ? 0 : 0x80;
    const int not_bit4 = (number & 16) != 0 ? 0 : 0x10;
    if (vector_size() == 64) return bytes({0x62, not_bit3 | 0x61 | not_bit4, 0x7c, 0x48, 0x10, modrm});
    if (vector_size() == 32) return bytes({0xc5, not_bit3 | 0x7c, 0x10, modrm});
    return bytes({0x40 | (number >> 3) << 2, 0x0f, 0x10, modrm});
  }

  static std::string prologue(const Input& input) {
    std::string code = bytes({0x53, 0x55, 0x41, 0x54, 0x41, 0x55, 0x41, 0x56, 0x41, 0x57});  // push rbx, rbp, r12-r15
    code += load(format::kRax, Address::of(input.vector_value.data()).value) + load_vector(input.vector_register);
    if (vector_size() == 64) code += load(format::kRax, input.mask) + bytes({0xc5, 0xf8, 0x92, 0xc8});  // kmovw k1, eax
    if (input.uses_x87) code += bytes({0xd9, 0xeb});                                                    // fldpi
    code += load(format::kRax, input.registers[format::kFlags]) + bytes({0x50, 0x9d});  // push rax; popf
    for (int number = 0; number < 16; ++number) {
      if (number != format::kRsp) code += load(number, input.registers[number]);
    }
    return code;
  }

  // With stores relative to the pc. The flags go last, through rbx.
  static void save_registers(std::string& code) {
    for (int number = 0; number < format::kRegisterCount; ++number) {
      if (number == format::kRsp) continue;
      if (number == format::kFlags) code += bytes({0x9c, 0x5b});  // pushf; pop rbx
      const int source = number == format::kFlags ? format::kRbx : number;
      code += bytes({0x48 | (source >> 3) << 2, 0x89, (source & 7) << 3 | 5});
      const auto distance = static_cast<int32_t>(kPageSize + 8 * number - (code.size() + 4));
      code.append(reinterpret_cast<const char*>(&distance), sizeof distance);
    }
  }

  static std::string epilogue(const Input& input) {
    std::string code = bytes({0x0f, 0x94, 0xc0, 0xfc});                                       // setz al; cld
    if (input.uses_x87) code += bytes({0xdb, 0xe3});                                          // fninit
    if (vector_size() > 16) code += bytes({0xc5, 0xf8, 0x77});                                // vzeroupper
    return code + bytes({0x41, 0x5f, 0x41, 0x5e, 0x41, 0x5d, 0x41, 0x5c, 0x5d, 0x5b, 0xc3});  // pop them; ret
  }

  static void on_fault(int, siginfo_t* info, void* context) {
    constexpr std::array kSlots = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI, REG_R8,
                                   REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_EFL};
    const greg_t* saved = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
    Fault& fault = running_->fault_;
    fault.address = Address::of(info->si_addr);
    fault.pc = Address(saved[REG_RIP]);
    for (size_t number = 0; number < kSlots.size(); ++number) fault.registers[number] = saved[kSlots[number]];
    std::memcpy(fault.memory.data(), running_->scratch(), kScratchSize);
    mprotect(running_->scratch(), kScratchSize, PROT_READ | PROT_WRITE);
    if (handler_ != nullptr) handler_(fault.address, *static_cast<ucontext_t*>(context));
  }

  static inline StoreRig* running_ = nullptr;
  static inline decltype(Input::handler) handler_ = nullptr;
  char* code_ = nullptr;
  Fault fault_;
};

}  // namespace heapreel::test
