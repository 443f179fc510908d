#include "dap/inspector.h"

#include "report/text.h"

namespace heapreel::dap {
namespace {

using report::printable;

std::string frame_name(const analysis::StackFrame& frame) {
  if (!frame.is_java || frame.line < 0) return report::describe_in_line(frame);
  return printable(frame.class_name.substr(frame.class_name.rfind('.') + 1) + "." + frame.method);
}

Json exception_details(std::span<const analysis::ThrownException> chain) {
  const analysis::ThrownException& exception = chain.front();
  Json details = {{"typeName", printable(exception.type.substr(exception.type.rfind('.') + 1))},
                  {"fullTypeName", printable(exception.type)},
                  {"evaluateName", to_string(exception.object)}};
  if (exception.message) details["message"] = printable(*exception.message);
  // Editors show the trace, and few of them the inner exceptions.
  std::string trace;
  for (const analysis::ThrownException& each : chain) {
    if (&each != &exception)
      trace += printable("Caused by: " + each.type + (each.message ? ": " + *each.message : "")) + "\n";
    for (const analysis::StackFrame& frame : each.frames) trace += "    at " + report::describe(frame) + "\n";
  }
  if (!trace.empty()) details["stackTrace"] = trace;
  if (chain.size() > 1) details["innerException"] = Json::array({exception_details(chain.subspan(1))});
  return details;
}

}  // namespace

void Inspector::show(Stop stop, uint64_t preferred_thread) {
  threads_.show(stop, preferred_thread);
  frames_.expire();
  variables_.show(stop.state);
  stop_ = std::move(stop);
}

Json Inspector::threads() const {
  Json threads = Json::array();
  for (const ShownThread& thread : threads_.all()) {
    const bool is_of_other_time = stop_.store && thread.stack != ShownThread::Stack::kOfStore;
    threads.push_back({{"id", thread.id},
                       {"name", printable(thread.view.name) +
                                    (is_of_other_time ? fmt::format(" (state {})", stop_.state->epoch()) : "")}});
  }
  return {{"threads", std::move(threads)}};
}

Json Inspector::stack_trace(const Arguments& request, int line_base, int column_base) {
  const ShownThread& thread = threads_.at(request.number("threadId"));
  const size_t total = thread.view.frames.size() + (thread.view.missing.empty() && !thread.view.frames.empty() ? 0 : 1);
  const uint64_t start = request.number("startFrame", 0);
  const uint64_t levels = request.number("levels", 0);
  Json frames = Json::array();
  for (uint64_t depth = start; depth < total && (levels == 0 || depth - start < levels); ++depth) {
    const FramePlace place{&thread, depth};
    Json& item = frames.emplace_back(Json{{"id", frames_.add(place)}, {"line", 0}, {"column", 0}});
    const analysis::StackFrame* frame = place.frame();
    if (frame == nullptr) {
      item["name"] = "(" + (thread.view.missing.empty() ? "no Java frames" : thread.view.missing) + ")";
      item["presentationHint"] = "label";
      continue;
    }
    item["name"] = frame_name(*frame) + (thread.stack == ShownThread::Stack::kUnwound ? " (unwound)" : "");
    // With a source and no line, an editor would point at the first.
    if (!frame->is_java || frame->line <= 0 || frame->file.empty()) continue;
    item["line"] = frame->line - 1 + line_base;
    item["column"] = column_base;
    if (const std::string& path = sources_.find(*frame); !path.empty()) {
      item["source"] = {{"name", printable(frame->file)}, {"path", path}};
    } else if (!frame->is_in_jdk() && frame->class_name != "heapreel.Reel") {
      // Some editors go to the first frame that names a source, which should be the program's.
      item["source"] = {
          {"name", printable(frame->file)}, {"presentationHint", "deemphasize"}, {"origin", "not in sourcePaths"}};
    }
  }
  return {{"stackFrames", std::move(frames)}, {"totalFrames", total}};
}

std::optional<FramePlace> Inspector::frame_of(const Arguments& request) {
  return request.has("frameId") ? std::optional(frames_.at(request.number("frameId"))) : std::nullopt;
}

Json Inspector::scopes(const Arguments& request) {
  return {{"scopes", scopes_of(stop_, frames_.at(request.number("frameId")), variables_)}};
}

Json Inspector::variables(const Arguments& request) {
  using Part = Variables::Part;
  const std::string filter = request.text("filter", "");
  if (!filter.empty() && filter != "named" && filter != "indexed") throw Error("'filter' must be named or indexed");
  const Part part = filter.empty() ? Part::kAll : filter == "named" ? Part::kNamed : Part::kIndexed;
  return {{"variables", variables_.children(request.number("variablesReference"), part, request.number("start", 0),
                                            request.number("count", 0))}};
}

Json Inspector::evaluate(const Arguments& request, std::string& remark) {
  const std::string expression = request.text("expression");
  const std::string context = request.text("context", "repl");
  const Evaluated found = evaluate_at(stop_, frame_of(request), expression);
  Json body = variables_.describe(found.variable);
  body["result"] = body["value"];
  for (const char* key : {"name", "value", "evaluateName"}) body.erase(key);
  if (!found.is_of_other_time) return body;

  const std::string time = fmt::format("state {}", stop_.state->epoch());
  body["type"] = fmt::format("{} ({})", body.value("type", ""), time);
  if (context == "watch" || context == "hover") {
    body["result"] = fmt::format("{} ({})", body["result"].get<std::string>(), time);
  } else {
    remark = fmt::format("{} is not known at this instant, so this is its value in {}", printable(expression), time);
  }
  return body;
}

Json Inspector::exception_info(const Arguments& request) const {
  const ShownThread& thread = threads_.at(request.number("threadId"));
  const auto& chain = thread.view.exceptions;
  if (chain.empty()) throw Error("this thread has no exception at this stop");
  return {{"exceptionId", printable(chain[0].type)},
          {"description", printable(chain[0].message.value_or(""))},
          {"breakMode", thread.stack == ShownThread::Stack::kUnwound ? "unhandled" : "always"},
          {"details", exception_details(chain)}};
}

Json Inspector::data_breakpoint_info(const Arguments& request) {
  const std::string name = request.text("name");
  const uint64_t reference = request.number("variablesReference", 0);
  const std::optional<FramePlace> place = reference == 0 ? frame_of(request) : std::nullopt;
  if (reference != 0) variables_.require(reference);
  try {
    const DataId found =
        reference != 0 ? variables_.data_id(reference, name) : data_id_of_expression(stop_, place, name);
    return {{"dataId", found.id},
            {"description", found.description},
            {"accessTypes", Json::array({"write"})},
            {"canPersist", !found.id.starts_with('@')}};
  } catch (const DamageError&) {
    throw;
  } catch (const Error& error) {
    return {{"dataId", nullptr}, {"description", printable(error.what())}};
  }
}

}  // namespace heapreel::dap
