#include "attach/attach.h"

#include <fcntl.h>
#include <sys/file.h>

#include "attach/library_delivery.h"
#include "attach/output_place.h"
#include "attach/refusal.h"
#include "attach/vm_settings.h"
#include "protocol/control_client.h"

namespace heapreel::attach {
namespace {

constexpr std::chrono::seconds kPatienceWithOtherTools(60);

// The lock ends with its holder, however that ends.
Descriptor take_turn(const protocol::Process& process) {
  Descriptor folder(open(process.path_of("").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  const auto is_ours = [&] { return flock(folder.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; };
  if (process.await(kPatienceWithOtherTools, is_ours))
    throw Refusal("another heapreel is attaching to " + process.name(), "wait for it");
  return folder;
}

void load_recorder(const Target& target, const std::filesystem::path& library, const OutputPlace& output) {
  target.check_threads();
  const LibraryDelivery delivery(target, library, output.path().parent_path());
  const Listener listener(target);
  check_settings(listener, target.process().name());
  delivery.load(listener);
}

}  // namespace

std::optional<std::filesystem::path> output_path(const std::optional<std::string>& output, int pid) {
  if (!output) return std::nullopt;
  return protocol::RecorderOptions{.output = *output}.output_for(pid);
}

Attachment attach(int pid, const std::filesystem::path& library, protocol::RecorderOptions options,
                  const std::optional<std::string>& output) {
  const Descriptor turn = take_turn(protocol::Process(pid));
  const Target target(pid);
  const OutputPlace place(target, output_path(output, pid), options.force);
  if (!has_recorder(target.process())) load_recorder(target, library, place);
  place.prepare();
  options.output = protocol::literal_output(place.path().string());
  const protocol::ControlReply reply =
      send_command(target.process(), protocol::ControlVerb::kAttach, options.to_string());

  Attachment attachment{
      .recording = target.files().name_for_caller(reply.recording), .epoch = reply.epoch, .warning = reply.warning};
  attachment.lasts_only_with_jvm = attachment.recording.string().starts_with(target.process().path_of("root"));
  if (!reply.stopped_recording.empty() && reply.stopped_recording != reply.recording)
    attachment.stopped_recording = target.files().name_for_caller(reply.stopped_recording);
  return attachment;
}

}  // namespace heapreel::attach
