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

void for_each_written_range(AddressRange heap, FunctionRef<void(AddressRange)> visit) {
  const Mapping room(kMostWrittenPages * sizeof(snapshot::NativeRange));
  const auto written = snapshot::find_written_memory(heap, room.as<snapshot::NativeRange>());
  if (!written) {
    throw Error(
        "its memory cannot be searched for pointers to libc: /proc/self/pagemap does not answer, or shows over 64 GiB");
  }
  for (const snapshot::NativeRange& native : *written) {
    if (!native.is_code) visit(native.range);
  }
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
    functions.at(count++) = {name, Address::of(find_bound(name, nullptr)), Address::of(real_dlsym()(library, name))};
  }
  set_hidden_mmaps(find_bound("mmap", nullptr), find_bound("mmap64", nullptr));
  functions_ = std::span(functions).first(count);
  note_definitions(functions);
  std::ranges::sort(functions_, {}, &Function::hidden);
}

void Redirection::note_definitions(std::span<Function> room) {
  LoadedObject::for_each([&](const LoadedObject& object) {
    if (is_part_of_glibc(object) || is_vdso(object)) return;
    for (Function& function : functions_) function.is_wrapped |= object.holds(function.hidden);
  });
  LoadedObject::for_each([&](const LoadedObject& object) {
    if (!is_part_of_glibc(object)) return;
    object.for_each_definition([&](std::string_view name, const Elf64_Sym& symbol, bool is_old_version) {
      const Function* const first = named(name);
      const Address address = object.base() + symbol.st_value;
      if (first == nullptr || first->is_wrapped || first->hidden == address || is_old_version ||
          ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || functions_.size() == room.size()) {
        return;
      }
      functions_ = room.first(functions_.size() + 1);
      functions_.back() = {first->name, address, first->own, first->own_resolver, false, true};
    });
  });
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

bool Redirection::is_bypassed_in(AddressRange range, FunctionRef<bool(std::string_view)> matters) const {
  bool is_bypassed = false;
  for_each_use(range, [&](Address /*slot*/, const Function& function) { is_bypassed |= matters(function.name); });
  return is_bypassed;
}

void Redirection::repoint_symbols() const {
  bool is_done = true;
  LoadedObject::for_each([&](const LoadedObject& object) {
    const bool is_glibc = is_part_of_glibc(object);
    const auto wraps = [&](const Function& function) { return function.is_wrapped && object.holds(function.hidden); };
    if (!is_glibc && std::ranges::none_of(functions_, wraps)) return;
    object.for_each_definition([&](std::string_view name, const Elf64_Sym& symbol, bool is_old_version) {
      const Function* const function = named(name);
      if (function == nullptr || !is_done) return;
      const bool is_chosen =
          object.base() + symbol.st_value == function->hidden || (is_glibc && !is_old_version && !function->is_wrapped);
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
      if (!function.is_twin || !is_part_of_glibc(object))
        is_done &= object.swap_word(slot, function.hidden.value, function.own.value);
    };
    if (is_own(object)) {
      // By name, since it reaches libc's sigaction through an alias.
      object.for_each_import([&](std::string_view name, Address slot) {
        if (const Function* const function = named(name))
          is_done &= object.swap_word(slot, LiveMemory::word_at(slot), function->own.value);
      });
    } else if (std::ranges::count(earlier, object.base()) != 0) {
      object.for_each_writable_segment([&](AddressRange segment) { for_each_use(segment, replace); });
    }
  });
  if (!is_done) fail_to_redirect();
}

void Redirection::replace_in_allocations(AddressRange heap) const {
  std::vector<AddressRange> spared;
  LoadedObject::for_each([&](const LoadedObject& object) {
    if (is_own(object) || is_part_of_glibc(object)) spared.push_back(object.extent());
  });
  // This thread's own frames hold the addresses that it is looking for.
  pthread_attr_t attributes;
  void* stack = nullptr;
  size_t stack_size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) throw Error("no memory is left");
  pthread_attr_getstack(&attributes, &stack, &stack_size);
  pthread_attr_destroy(&attributes);
  spared.push_back({Address::of(stack), Address::of(stack) + stack_size});

  for_each_written_range(heap, [&](AddressRange written) {
    for_each_use(written, [&](Address slot, const Function& function) {
      if (std::ranges::none_of(spared, [&](AddressRange range) { return range.contains(slot); }))
        LiveMemory::swap_word(slot, function.hidden.value, function.own.value);
    });
  });
}

void Redirection::check_memory_can_be_searched(AddressRange heap) {
  for_each_written_range(heap, [](AddressRange /*written*/) {});
}

void Redirection::apply(AddressRange heap) const {
  repoint_symbols();
  repeat_in_libraries();
  replace_in_allocations(heap);
}

}  // namespace heapreel::preload
