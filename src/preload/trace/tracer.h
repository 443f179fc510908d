#pragma once

#include "preload/trace/copy_sites.h"
#include "preload/trace/instrumenter.h"
#include "preload/trace/site_resolver.h"
#include "preload/trace/store_logger.h"
#include "snapshot/job.h"

namespace heapreel::preload {

// Owns the parts of --trace, and joins them. It is made on first need, and then lives as long as the process,
// since probes in running code do.
class Tracer {
 public:
  struct Setup {
    const hotspot::Vm& vm;
    const hotspot::LiveObjects& objects;
    RecordingState& state;
    MarkConditions& conditions;
    Wake& wake;
  };

  // On the recorder's thread. Throws Error.
  Tracer(JNIEnv* env, const Setup& setup, std::span<const JNINativeMethod> natives);

  // ---- On the recorder's thread

  // Before each recording that it serves, the first too. No cut or pause may use it meanwhile. It then has no patterns.
  // `max_size` is the ring's, or 0.
  void start_over(uint64_t max_size);
  // While the recorder is paused: leaves nothing that slows the program, until restore() and a rescan.
  void withdraw(JNIEnv* env);
  void restore(JNIEnv* env) { named_.make_references(env); }

  // Says whether any was new. Throws Error.
  bool add(const protocol::RecorderOptions& options);
  Instrumenter& instrumenter() { return instrumenter_; }
  bool wants_rescan() const { return rules_.wants_rescan(); }
  bool wants_cut() const { return packer_.wants_cut(); }

  // ---- For probes

  SiteTable& sites() { return sites_; }
  const SiteResolver& resolver() const { return resolver_; }
  CopySites& copies() { return copies_; }
  StoreLogger& logger() { return logger_; }

  // ---- Inside a safepoint, or as the JVM dies

  // Keeps probes out. Make it before closing the gate. With no tracer it does nothing.
  class Barred {
   public:
    explicit Barred(Tracer* tracer) : tracer_(tracer) {
      if (tracer_ != nullptr) tracer_->lanes_.bar();
    }
    Barred(const Barred&) = delete;
    ~Barred() {
      if (tracer_ != nullptr) tracer_->lanes_.unbar();
    }

    Tracer* tracer() const { return tracer_; }

   private:
    Tracer* tracer_;
  };

  NamedObjects& named_objects(const Barred& /*barred*/) { return named_; }
  void note_collection(const Barred& barred);
  // Puts every store so far in the log.
  void flush(const Barred& barred);
  // After that. Gives the job all that is not yet on disk.
  void end_epoch(const Barred& barred, format::IndexEntry& counts, snapshot::Job& job);

  // ---- On any thread

  // Once the job's child has committed.
  void drop_committed();
  void complain_of_unmatched() { rules_.complain_of_unmatched(); }

 private:
  RecordingState& state_;
  MarkConditions& conditions_;
  TraceClock clock_;
  TraceLogs logs_;
  TraceRules rules_;
  SiteTable sites_;
  ClassFinder finder_;
  SiteResolver resolver_;
  CopySites copies_;
  ClassCatalog classes_;
  StackSampler stacks_;
  NamedObjects named_;
  Instrumenter instrumenter_;
  ChunkPacker packer_;
  Lanes lanes_{packer_};
  StoreLogger logger_;
};

// Null until something is traced.
using TracerSlot = std::atomic<Tracer*>;

}  // namespace heapreel::preload
