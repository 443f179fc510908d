#include "preload/trace/tracer.h"

namespace heapreel::preload {

Tracer::Tracer(JNIEnv* env, const Setup& setup, std::span<const JNINativeMethod> natives)
    : state_(setup.state),
      conditions_(setup.conditions),
      finder_(env),
      resolver_(setup.vm, finder_, rules_, sites_),
      copies_(setup.vm, rules_, sites_),
      classes_(setup.vm, setup.objects),
      stacks_(setup.vm, setup.objects, logs_.names, clock_),
      named_(setup.vm),
      instrumenter_(env, setup.vm, natives, finder_, rules_, sites_, setup.wake),
      packer_(logs_, sites_, classes_, clock_, setup.wake),
      logger_(env, setup.vm, setup.objects, state_, conditions_, sites_, classes_, clock_, packer_, stacks_, named_,
              lanes_) {
  packer_.start();
}

void Tracer::start_over(uint64_t max_size) {
  const Barred barred(this);
  flush(barred);
  format::IndexEntry dropped;
  packer_.end_epoch(dropped);
  logs_.start_over(max_size);
  lanes_.start_over();
  rules_.forget_patterns();
  sites_.retire_all();
  note_collection(barred);
  stacks_.begin_epoch();
  named_.forget();
  clock_.start_over(state_.start_ns());
}

void Tracer::withdraw(JNIEnv* env) {
  sites_.set_switch(false);
  instrumenter_.withdraw(env);
  named_.delete_references(env);
}

bool Tracer::add(const protocol::RecorderOptions& options) {
  using protocol::TracePattern;
  const uint64_t since = state_.is_started() ? now_ns() - state_.start_ns() : 0;
  bool has_news = false;
  for (const std::string& pattern : options.traces)
    has_news |= rules_.add(TracePattern::parse(pattern), nullptr, since);
  for (const std::string& text : options.mark_whens) conditions_.add(text, since);
  for (const auto& condition : conditions_.all()) {
    if (condition->parsed.needs_watch) continue;
    has_news |= rules_.add(TracePattern::parse(condition->parsed.comparison.path.text), condition.get(), since);
  }
  return has_news;
}

void Tracer::note_collection(const Barred& /*barred*/) {
  classes_.doubt_all();
  stacks_.forget_frames();
}

void Tracer::flush(const Barred& /*barred*/) {
  lanes_.seal_all();
  packer_.drain();
}

void Tracer::end_epoch(const Barred& /*barred*/, format::IndexEntry& counts, snapshot::Job& job) {
  rules_.write_status(logs_.names);
  for (const auto& condition : conditions_.all()) {
    logs_.names.put(format::TracePattern{condition->text, true, condition->since_ns, rules_.has_matched(*condition),
                                         condition->skipped_marks});
  }
  sites_.write_untraced(logs_.names);
  packer_.end_epoch(counts);
  job.trace_names = logs_.names.hand_over();
  job.trace_stores = logs_.stores.hand_over();
  stacks_.begin_epoch();
  named_.note_state();
  clock_.calibrate();
}

void Tracer::drop_committed() {
  logs_.names.drop_committed();
  logs_.stores.drop_committed();
}

}  // namespace heapreel::preload
