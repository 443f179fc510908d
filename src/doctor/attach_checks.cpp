#include "doctor/attach_checks.h"

#include <fmt/format.h>
#include <sys/vfs.h>

#include "attach/attach.h"
#include "attach/library_delivery.h"
#include "attach/output_place.h"
#include "attach/refusal.h"
#include "attach/vm_settings.h"
#include "doctor/disk_check.h"
#include "protocol/control_client.h"

namespace heapreel::doctor {

Diagnosis diagnose_attach(int pid, const std::filesystem::path& library, const std::optional<std::string>& output) {
  Diagnosis diagnosis{.is_of_running_jvm = true};
  std::string check = "process";
  const auto pass = [&](const std::string& detail, const char* next) {
    diagnosis.findings.push_back({.name = std::exchange(check, next), .detail = detail});
  };
  try {
    const attach::Target target(pid);
    const protocol::Process& process = target.process();
    pass(fmt::format("{} is a JVM of user {}, and is running", process.name(), process.uid()), "threads");
    const bool is_loaded = has_recorder(process);
    if (!is_loaded) target.check_threads();
    pass("SIGSEGV can be delivered to each", "output");

    const attach::OutputPlace place(target, attach::output_path(output, pid), false);
    struct statfs disk {};
    fstatfs(place.folder().get(), &disk);
    const size_t output_finding = diagnosis.findings.size();
    pass(place.path().parent_path().string() + " is writable", "library");

    if (is_loaded) {
      pass("it is loaded already", "listener");
    } else {
      const attach::LibraryDelivery delivery(target, library, place.path().parent_path());
      pass(delivery.is_copied() ? "a copy will be loaded from its " + delivery.path().parent_path().string()
                                : "it can load " + delivery.path().string(),
           "listener");
      const attach::Listener listener(target);
      pass("it listens for tools", "jvm");
      const attach::VmSettings vm = check_settings(listener, process.name());
      diagnosis.jvm = {vm.jdk, vm.collector, vm.max_heap_bytes};
      pass(fmt::format("JDK {} with {} and a heap of up to {} MiB", vm.jdk, vm.collector, vm.max_heap_bytes >> 20), "");
    }
    diagnosis.findings[output_finding] =
        check_disk(place.path().parent_path(), disk, 0, diagnosis.jvm ? diagnosis.jvm->max_heap_bytes : 0);
  } catch (const attach::Refusal& refusal) {
    std::string remedy = refusal.remedy();
    remedy[0] = static_cast<char>(std::toupper(remedy[0]));
    diagnosis.findings.push_back({check, Status::kProblem, refusal.cause(), remedy});
  }
  return diagnosis;
}

}  // namespace heapreel::doctor
