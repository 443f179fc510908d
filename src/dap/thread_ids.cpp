#include "dap/thread_ids.h"

namespace heapreel::dap {

uint64_t ThreadIds::of_kernel_thread(uint32_t thread_id) {
  uint64_t& id = by_kernel_id_[thread_id];
  if (id == 0) id = fresh();
  return id;
}

uint64_t ThreadIds::of(const analysis::State& state, const analysis::ThreadView& thread) {
  if (!thread.is_virtual && thread.thread_id != 0) return of_kernel_thread(thread.thread_id);
  const auto object = state.objects().object_at(thread.object);
  if (!object) return fresh();
  uint64_t& id = by_java_id_[state.objects().integer_field(*object, "tid")];
  if (!thread.is_virtual) return id != 0 ? id : id = fresh();
  Named& named = virtual_by_name_[thread.name];
  if (id == 0) id = named.id != 0 && !named.is_in_a_state ? named.id : fresh();
  named = {id, true};
  return id;
}

uint64_t ThreadIds::of(const analysis::LoggedWrite& writer, bool is_on_carrier) {
  const auto runs_virtual_thread = [](const analysis::StackFrame& frame) {
    return frame.class_name == "java.lang.VirtualThread" && frame.method == "run";
  };
  if (!is_on_carrier && std::ranges::none_of(writer.frames, runs_virtual_thread))
    return of_kernel_thread(writer.thread_id);
  Named& named = virtual_by_name_[writer.thread];
  if (named.id == 0) named.id = fresh();
  return named.id;
}

}  // namespace heapreel::dap
