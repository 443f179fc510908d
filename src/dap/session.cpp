#include "dap/session.h"

#include "analysis/state/state_operand.h"
#include "protocol/mark_pattern.h"
#include "report/text.h"

namespace heapreel::dap {
namespace {

uint64_t epoch_at(const format::Recording& recording, const std::string& time) {
  return analysis::resolve_time(recording, time.substr(time.starts_with('@') ? 1 : 0));
}

uint64_t opening_epoch(const format::Recording& recording, const std::string& time) {
  const auto epochs = recording.epochs();
  for (auto entry = epochs.rbegin(); time.empty() && entry != epochs.rend(); ++entry) {
    const std::vector<std::string> marks = recording.marks(entry->epoch);
    if (std::ranges::find(marks, protocol::kUncaughtMark) != marks.end()) return entry->epoch;
  }
  return epoch_at(recording, time);
}

bool is_by_store(const Arguments& request) {
  return request.text("granularity", "statement") == "instruction";
}

}  // namespace

Json Session::answer(const std::string& command, const Arguments& request) {
  using enum Direction;
  if (command == "initialize") return initialize(request);
  if (command == "launch") return launch(request);
  if (command == "configurationDone") return finish_configuration();
  if (command == "setBreakpoints") return set_breakpoints(Breakpoints::Kind::kLine, request);
  if (command == "setDataBreakpoints") return set_breakpoints(Breakpoints::Kind::kData, request);
  if (command == "setFunctionBreakpoints") return set_breakpoints(Breakpoints::Kind::kTyped, request);
  if (command == "setExceptionBreakpoints") return Json::object();
  if (command == "dataBreakpointInfo") return launched().inspector.data_breakpoint_info(request);

  if (command == "threads") return launched().inspector.threads();
  if (command == "stackTrace") return launched().inspector.stack_trace(request, line_base_, column_base_);
  if (command == "scopes") return launched().inspector.scopes(request);
  if (command == "variables") return launched().inspector.variables(request);
  if (command == "exceptionInfo") return launched().inspector.exception_info(request);
  if (command == "evaluate") return evaluate(request);

  if (command == "next") return step(request, kForwards, is_by_store(request));
  if (command == "stepBack") return step(request, kBackwards, is_by_store(request));
  if (command == "stepIn") return step(request, kForwards, launched().steps.has_stores());
  if (command == "stepOut") return step(request, kForwards, false);
  if (command == "continue") return run(request, kForwards);
  if (command == "reverseContinue") return run(request, kBackwards);

  if (command == "pause") {
    announce("pause");
  } else if (command == "disconnect") {
    is_disconnected_ = true;
    events_.push_back({"terminated", Json::object()});
  } else if (command == "source") {
    throw Error("a recording holds no sources: add this file's folder to sourcePaths");
  } else if (command == "attach") {
    throw Error("a recording is opened with a launch request");
  } else {
    throw Error("unknown command '" + command + "'");
  }
  return Json::object();
}

Session::Launched& Session::launched() {
  if (!launched_) throw Error("no recording is open: send launch first");
  return *launched_;
}

Json Session::initialize(const Arguments& request) {
  if (request.text("pathFormat", "path") != "path") throw Error("'pathFormat' must be path");
  line_base_ = request.flag("linesStartAt1", true) ? 1 : 0;
  column_base_ = request.flag("columnsStartAt1", true) ? 1 : 0;
  events_.push_back({"initialized", Json::object()});
  Json capabilities;
  for (const char* each : {"ConfigurationDoneRequest", "StepBack", "SteppingGranularity", "DataBreakpoints",
                           "FunctionBreakpoints", "ConditionalBreakpoints", "EvaluateForHovers", "ExceptionInfoRequest",
                           "DelayedStackTraceLoading", "ClipboardContext"}) {
    capabilities[std::string("supports") + each] = true;
  }
  return capabilities;
}

Json Session::launch(const Arguments& request) {
  if (launched_) throw Error("a recording is open already");
  const auto operand = analysis::StateOperand::split(request.text("recording"));
  const std::string time = request.text("at", operand.time);
  const std::vector<std::string> folders = request.texts("sourcePaths");
  const auto timeline = std::make_shared<analysis::Timeline>(operand.path);
  Stop stop = stop_at_state(timeline, opening_epoch(timeline->recording(), time));
  auto opened = std::make_unique<Launched>(Launched{Steps(timeline), Inspector(folders)});
  opened->inspector.show(std::move(stop), 0);
  launched_ = std::move(opened);

  const Inspector& inspector = launched_->inspector;
  print(fmt::format("The states are {} to {}. To go to a time, type it here, as in @first, @12.5s or @mark:NAME.",
                    timeline->first_epoch(), timeline->last_epoch()));
  for (const std::string& folder : inspector.sources().missing_folders())
    print("sourcePaths: there is no folder " + report::printable(folder));
  for (const Json& status : breakpoints_.resolve_all(*inspector.stop().state, line_base_))
    events_.push_back({"breakpoint", {{"reason", "changed"}, {"breakpoint", status}}});
  if (is_configured_) finish_configuration();
  return Json::object();
}

Json Session::finish_configuration() {
  is_configured_ = true;
  if (launched_) announce(launched_->inspector.focus().view.exceptions.empty() ? "entry" : "exception");
  return Json::object();
}

Json Session::set_breakpoints(Breakpoints::Kind kind, const Arguments& request) {
  const State* state = launched_ ? launched_->inspector.stop().state.get() : nullptr;
  return {{"breakpoints", breakpoints_.set(kind, request, state, line_base_)}};
}

Json Session::evaluate(const Arguments& request) {
  Inspector& inspector = launched().inspector;
  std::string expression = request.text("expression");
  expression.erase(0, expression.find_first_not_of(' '));
  if (!expression.starts_with('@')) {
    std::string remark;
    Json body = inspector.evaluate(request, remark);
    if (!remark.empty()) print(remark);
    return body;
  }
  expression.erase(expression.find_last_not_of(' ') + 1);
  const SharedTimeline timeline = inspector.stop().state->timeline();
  const uint64_t epoch = epoch_at(timeline->recording(), expression);
  // An editor evaluates its watches again at each stop, and whatever the mouse rests on.
  const std::string context = request.text("context", "repl");
  if (context != "watch" && context != "hover") move_to(stop_at_state(timeline, epoch), request, "goto");
  return {{"result", describe_state(timeline->recording(), epoch)}, {"variablesReference", 0}};
}

Stop Session::stop_at_end(Direction direction, const std::string& note) {
  Stop stop = stop_at_state(launched().inspector.stop().state->timeline(), launched().steps.end_towards(direction));
  stop.headline += direction == Direction::kForwards ? ", the last" : ", the first";
  if (!note.empty()) stop.notes.push_back(note);
  return stop;
}

Json Session::step(const Arguments& request, Direction direction, bool by_store) {
  auto& [steps, inspector] = launched();
  std::optional<Stop> stop =
      by_store ? steps.by_store(inspector.stop(), direction) : steps.by_state(inspector.stop(), direction);
  move_to(stop ? std::move(*stop) : stop_at_end(direction, by_store ? "no logged store lies that way" : ""), request,
          "step");
  return Json::object();
}

Json Session::run(const Arguments& request, Direction direction) {
  auto& [steps, inspector] = launched();
  if (auto hit = breakpoints_.next_hit(inspector.stop(), direction, steps)) {
    move_to(std::move(hit->stop), request, hit->is_on_line ? "breakpoint" : "data breakpoint", hit->ids);
  } else {
    const char* const note = "no breakpoint was hit; between two states, only a trace or a watch sees a value";
    move_to(stop_at_end(direction, breakpoints_.has_any_verified() ? note : ""), request,
            direction == Direction::kForwards ? "pause" : "entry");
  }
  return {{"allThreadsContinued", true}};
}

void Session::move_to(Stop stop, const Arguments& request, const char* reason, const std::vector<uint64_t>& hit_ids) {
  Inspector& inspector = launched().inspector;
  inspector.show(std::move(stop), request.number("threadId", inspector.focus().id));
  announce(reason, hit_ids);
}

void Session::announce(const char* reason, const std::vector<uint64_t>& hit_ids) {
  const Stop& stop = launched().inspector.stop();
  const ShownThread& thread = launched().inspector.focus();
  std::string lines = stop.headline;
  for (const std::string& note : stop.notes) lines += "\n    " + note;
  Json body = {{"reason", reason},
               {"description", stop.title.empty() ? stop.headline : stop.title},
               {"threadId", thread.id},
               {"allThreadsStopped", true}};
  if (!hit_ids.empty()) body["hitBreakpointIds"] = hit_ids;
  if (!thread.view.exceptions.empty()) {
    const analysis::ThrownException& exception = thread.view.exceptions.front();
    const std::string text = report::printable(exception.type + (exception.message ? ": " + *exception.message : ""));
    body["text"] = text;
    lines += "\n    " + text;
  }
  if (thread.stack == ShownThread::Stack::kUnwound)
    lines += "\n    the stack has unwound, so these frames are the exception's trace, and have no locals";
  print(lines);
  events_.push_back({"stopped", std::move(body)});
}

void Session::print(const std::string& lines) {
  events_.push_back({"output", {{"category", "console"}, {"output", lines + "\n"}}});
}

}  // namespace heapreel::dap
