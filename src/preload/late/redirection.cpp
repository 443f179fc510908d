#include "preload/late/redirection.h"

#include <pthread.h>
#include <sys/auxv.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/error.h"
#include "base/mapping.h"
#include "memory/live_memory.h"
#include "preload/interpose/interpose.h"
#include "preload/late/loaded_object.h"
#include "snapshot/garbage/native_memory.h"

namespace heapreel::preload {
namespace {

using memory::LiveMemory;

constexpr size_t kMostFunctions = 256;
// 64 GiB.
constexpr size_t kMostWrittenPages = 1 << 24;

bool is_own(const LoadedObject& object) {
  return object.holds(Address::of(interposers().data()));
}

// For a few functions, libc hands out the kernel's.
bool is_vdso(const LoadedObject& object) {
  return object.holds(Address(getauxval(AT_SYSINFO_EHDR)));
}

// Older releases define some functions in two of their libraries.
bool is_part_of_glibc(const LoadedObject& object) {
  const std::string_view name = object.name();
  return name == "libc.so.6" || name == "libpthread.so.0" || name == "librt.so.1";
}

// Where the program's calls go now. Null if there is no such function.
void* find_bound(const char* name, const char* version) {
  const auto look_up = [&](void* scope) {
    return version != nullptr ? dlvsym(scope, name, version) : real_dlsym()(scope, name);
  };
  void* found = look_up(RTLD_DEFAULT);
  Dl_info place{};
  void* symbol = nullptr;
  // A program that is not position-independent lends its own stub as a function's address.
  const bool is_stub = dladdr1(found, &place, &symbol, RTLD_DL_SYMENT) != 0 && symbol != nullptr &&
                       static_cast<Elf64_Sym*>(symbol)->st_shndx == SHN_UNDEF;
  if (is_stub || is_in_this_library(found)) found = look_up(RTLD_NEXT);
  dlerror();
  return found;
}

[[noreturn]] void fail_to_redirect() {
  throw Error("the system does not let its libraries' tables be changed, so its system calls cannot be made safe");
}

}  // namespace

Redirection::Redirection() {
  // Among the library's own variables, where no address is replaced.
  static std::array<Function, kMostFunctions> functions;
  size_t count = 0;
  Dl_info place{};
  dladdr(&functions, &place);
  void* const library = dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) throw Error("the loader has lost track of the recorder's library");

  for (Interposer& interposer : interposers()) {
    void* const bound = find_bound(interposer.name, interposer.version);
    if (bound == nullptr) continue;
    interposer.hidden = bound;
    functions.at(count++) = {interposer.name, Address::of(bound), Address::of(interposer.own()),
                             Address::of(reinterpret_cast<void*>(interposer.own))};
  }
  for (const char* name : {"mmap64", "mmap"}) {
    void* const bound = find_bound(name, nullptr);
    set_hidden_mmap(bound);
    functions.at(count++) = {name, Address::of(bound), Address::of(real_dlsym()(library, name))};
  }
  functions_ = std::span(functions).first(count);
  std::ranges::sort(functions_, {}, &Function::hidden);
}

const Redirection::Function* Redirection::named(std::string_view name) const {
  const auto found = std::ranges::find(functions_, name, &Function::name);
  return found != functions_.end() ? &*found : nullptr;
}

void Redirection::for_each_use(AddressRange range, FunctionRef<void(Address, const Function&)> visit) const {
  const Address lowest = functions_.front().hidden;
  const uint64_t spread = functions_.back().hidden - lowest;
  std::array<uint64_t, kPageSize / kWordSize> words;
  for (Address page = range.begin.page_floor(); page < range.end; page += kPageSize) {
    if (!LiveMemory().read(page, words.data(), kPageSize)) continue;
    for (size_t index = 0; index < words.size(); ++index) {
      const Address word(words[index]);
      if (word - lowest > spread) continue;
      const auto function = std::ranges::lower_bound(functions_, word, {}, &Function::hidden);
      const Address slot = page + index * kWordSize;
      if (function->hidden == word && range.contains(slot)) visit(slot, *function);
    }
  }
}

bool Redirection::is_bypassed_in(AddressRange range) const {
  bool is_bypassed = false;
  for_each_use(range, [&](Address /*slot*/, const Function& /*function*/) { is_bypassed = true; });
  return is_bypassed;
}

// A function that a preloaded library wraps keeps its symbol in libc, where that library may yet look for it.
void Redirection::repoint_symbols() const {
  std::vector<AddressRange> wrappers;
  LoadedObject::for_each([&](const LoadedObject& object) {
    if (!is_part_of_glibc(object) && !is_vdso(object) && !is_own(object) &&
        std::ranges::any_of(functions_, [&](const Function& function) { return object.holds(function.hidden); })) {
      wrappers.push_back(object.extent());
    }
  });
  const auto is_wrapped = [&](const Function& function) {
    return std::ranges::any_of(wrappers, [&](AddressRange wrapper) { return wrapper.contains(function.hidden); });
  };

  bool is_done = true;
  LoadedObject::for_each([&](const LoadedObject& object) {
    const bool is_glibc = is_part_of_glibc(object);
    if (!is_glibc && std::ranges::count(wrappers, object.extent()) == 0) return;
    object.for_each_definition([&](std::string_view name, const Elf64_Sym& symbol, bool is_old_version) {
      const Function* const function = named(name);
      if (function == nullptr || !is_done) return;
      const bool is_chosen = object.base() + symbol.st_value == function->hidden ||
                             (is_glibc && !is_old_version && !is_wrapped(*function));
      const Address target = ELF64_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC ? function->own_resolver : function->own;
      if (is_chosen && target)
        is_done = object.swap_word(Address::of(&symbol.st_value), symbol.st_value, target - object.base());
    });
  });
  if (!is_done) fail_to_redirect();
}

void Redirection::repeat_in_libraries() const {
  std::vector<Address> earlier;
  LoadedObject::for_each([&](const LoadedObject& object) { earlier.push_back(object.base()); });
  // This waits for any of them that is half loaded. Later ones find the new symbols.
  dlclose(dlopen(nullptr, RTLD_LAZY));

  bool is_done = true;
  LoadedObject::for_each([&](const LoadedObject& object) {
    const auto replace = [&](Address slot, const Function& function) {
      is_done &= object.swap_word(slot, function.hidden.value, function.own.value);
    };
    if (is_own(object)) {
      // By name, since it reaches libc's sigaction through an alias.
      object.for_each_import([&](std::string_view name, Address slot) {
        if (const Function* const function = named(name)) replace(slot, *function);
      });
    } else if (std::ranges::count(earlier, object.base()) != 0) {
      object.for_each_writable_segment([&](AddressRange segment) { for_each_use(segment, replace); });
    }
  });
  if (!is_done) fail_to_redirect();
}

void Redirection::replace_in_allocations(AddressRange heap) const {
  AddressRange own_library;
  LoadedObject::for_each([&](const LoadedObject& object) {
    if (is_own(object)) own_library = object.extent();
  });
  // This thread's own frames hold the addresses that it is looking for.
  pthread_attr_t attributes;
  void* stack = nullptr;
  size_t stack_size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) throw Error("no memory is left");
  pthread_attr_getstack(&attributes, &stack, &stack_size);
  pthread_attr_destroy(&attributes);
  const AddressRange own_stack{Address::of(stack), Address::of(stack) + stack_size};

  const Mapping room(kMostWrittenPages * sizeof(snapshot::NativeRange));
  const auto written = snapshot::find_written_memory(heap, room.as<snapshot::NativeRange>());
  if (!written)
    throw Error("its memory cannot be searched for pointers to libc, as /proc/self/pagemap does not answer");
  for (const snapshot::NativeRange& native : *written) {
    if (native.is_code) continue;
    for_each_use(native.range, [&](Address slot, const Function& function) {
      if (!own_library.contains(slot) && !own_stack.contains(slot))
        LiveMemory::swap_word(slot, function.hidden.value, function.own.value);
    });
  }
}

void Redirection::apply(AddressRange heap) const {
  repoint_symbols();
  repeat_in_libraries();
  replace_in_allocations(heap);
}

}  // namespace heapreel::preload
