#include "preload/late/late_entry.h"

#include "hotspot/live/live_fields.h"
#include "preload/interpose/deaf_threads.h"
#include "preload/interpose/signal_chain.h"
#include "preload/late/calls_under_way.h"
#include "preload/late/redirection.h"
#include "preload/pages/recording_state.h"

namespace heapreel::preload {
namespace {

// From JDK 22 a foreign call with Linker.Option.critical(true) can hand out the heap. The addresses that the foreign
// API has looked up are Java values, which are the program's to keep.
constexpr std::string_view kCriticalSignature = "Ljdk/internal/foreign/abi/LinkerOptions$Critical;";
constexpr const char* kLookupClass = "jdk/internal/foreign/NativeMemorySegmentImpl";
constexpr const char* kForeignCallHazard =
    "it makes critical foreign calls, and has looked up a function of libc that would fail on a protected heap; start "
    "it under 'heapreel record'";

// Kept, since the loader's answers change with the redirection.
std::optional<Redirection> redirection;
bool has_redirected = false;
std::atomic<bool> heap_has_old_addresses = false;

bool makes_critical_calls(const hotspot::Vm& vm) {
  const Address options = vm.classes.find(kCriticalSignature.substr(1, kCriticalSignature.size() - 2));
  if (!options) return false;
  // Any foreign call loads the class, but only asking for the option initialises it.
  const hotspot::LiveObjects objects(vm);
  const hotspot::LiveFields fields(vm, objects);
  const auto constant = fields.static_field(options, "ALLOW_HEAP");
  return !constant || fields.read(constant).address();
}

// Nothing if the collector kept moving objects, and so perhaps an address out of the way of the search.
std::optional<bool> heap_holds(const hotspot::Vm& vm, FunctionRef<bool(std::string_view function)> matters) {
  constexpr int kAttempts = 4;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const uint32_t collections = vm.heap.moving_collections();
    std::vector<format::Space> spaces;
    vm.heap.spaces(spaces);
    for (const format::Space& space : spaces) {
      if (redirection->is_bypassed_in(space.range, matters)) return true;
    }
    if (vm.heap.moving_collections() == collections) return false;
  }
  return std::nullopt;
}

bool may_hold_old_addresses(const hotspot::Vm& vm) {
  return vm.structs.release().major >= 22 && vm.classes.find(kLookupClass) &&
         heap_holds(vm, [](std::string_view /*function*/) { return true; }).value_or(true);
}

// Through such an address a thread could really block SIGSEGV.
bool sets_masks_from_java(const hotspot::Vm& vm) {
  const auto sets_mask = [](std::string_view function) {
    return function == "pthread_sigmask" || function == "sigprocmask";
  };
  const bool calls_by_address = vm.classes.find(kLookupClass) || vm.classes.find("com/sun/jna/Native") ||
                                vm.classes.find("com/kenai/jffi/Foreign");
  return calls_by_address && heap_holds(vm, sets_mask).value_or(false);
}

void refuse_for(long deaf_thread) {
  if (deaf_thread == 0) return;
  throw Error("its thread " + std::to_string(deaf_thread) +
              " blocks SIGSEGV and cannot be reached, so a write to the heap there would kill the process");
}

}  // namespace

void make_running_jvm_safe(const hotspot::Vm& vm) {
  if (!has_redirected) redirection.emplace();
  RecordingState::show_heap(vm.heap.reserved());
  refuse_for(find_unreachable_thread());
  outwait_calls_into_heap();
  if (makes_critical_calls(vm) && may_hold_old_addresses(vm)) throw Error(kForeignCallHazard);
  if (sets_masks_from_java(vm)) {
    throw Error(
        "its Java code has looked up a function that blocks signals, which could kill it once the heap is protected; "
        "start it under 'heapreel record'");
  }
  Redirection::check_memory_can_be_searched(vm.heap.reserved());

  has_redirected = true;
  keep_faults_deliverable();
  redirection->apply(vm.heap.reserved());
  let_threads_move_on();
  redirection->repeat_in_libraries();
  // Handlers may have been set meanwhile.
  for (int signal = 1; signal < NSIG; ++signal) keep_faults_deliverable_in_handler(signal);
  refuse_for(reach_deaf_threads());
  refuse_for(find_deaf_thread());
  outwait_calls_into_heap();
  if (!is_first_for_faults())
    throw Error("it set a handler for SIGSEGV just then, which now comes before the recorder's");
  heap_has_old_addresses = may_hold_old_addresses(vm);
}

bool has_changed_running_jvm() {
  return has_redirected;
}

void check_foreign_calls(const hotspot::Vm& vm) {
  if (heap_has_old_addresses && makes_critical_calls(vm)) throw Error(kForeignCallHazard);
}

std::string_view hazard_from_class(std::string_view signature) {
  return heap_has_old_addresses && signature == kCriticalSignature ? kForeignCallHazard : "";
}

}  // namespace heapreel::preload
