// What a user types: PATHs, comparisons, SQL, numbers and the recorder's options. Also the small formats that the other
// targets do not reach: /proc's tables, a JVM's replies, and a block of pages that is not compressed.

#include "analysis/history/history.h"
#include "analysis/objects/instance_paths.h"
#include "analysis/objects/path.h"
#include "analysis/state/state_operand.h"
#include "attach/vm_settings.h"
#include "base/number_text.h"
#include "format/packed_pages.h"
#include "fuzz/target.h"
#include "protocol/mark_pattern.h"
#include "protocol/recorder_options.h"
#include "protocol/trace_pattern.h"
#include "report/text.h"
#include "snapshot/garbage/own_mappings.h"
#include "sql/query_text.h"
#include "sql/result_printer.h"

namespace heapreel::fuzz {
namespace {

void require(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

void check_sql_text(std::string_view input) {
  const std::vector<sql::Token> tokens = sql::tokens_of(input);
  std::vector<size_t> tables;
  for (size_t index = 0; index < tokens.size(); ++index) {
    const sql::Token& token = tokens[index];
    require(token.start < token.end && token.end <= input.size(), "a token lies outside its query");
    require(index == 0 || tokens[index - 1].end <= token.start, "two tokens overlap");
    if (token.is_table) tables.push_back(index);
  }
  sql::with_cased_names(input, tokens, tables);
  for (const std::string& statement : sql::split_statements(input).whole)
    require(sql::split_statements(statement).whole.empty(), "a statement holds another");
  const std::string field = sql::csv_field(std::string(input));
  require(std::string_view("=+-@\t\r").find(field[field.starts_with('"') ? 1 : 0]) == std::string_view::npos,
          "a spreadsheet would run a text");
}

void check_texts_of_attaching(const std::string& input) {
  const std::vector<attach::Mount> mounts = attach::parse_mounts(input);
  // Each pair of mounts can give a name.
  if (!mounts.empty() && mounts.size() < 32) {
    for (const auto& name : attach::names_among(mounts, mounts, mounts.back().place / "file"))
      require(name.is_absolute(), "a file has a relative name");
  }
  for (const auto& file : attach::files_in_maps(input))
    require(file.is_absolute(), "a mapped file has a relative name");
  const attach::ListenerReply reply = attach::parse_reply(input);
  require(reply.is_success || attach::failure_to_load(reply), "an agent that failed counts as loaded");
  require(attach::flag_value(input, "UseZGC").find('\n') == std::string::npos, "a flag's value is on another line");
}

}  // namespace

void test_one(std::string_view input) {
  analysis::Path path;
  if (attempt([&] { path = analysis::Path::parse(input); })) {
    require(analysis::Path::parse(path.text).steps.size() == path.steps.size(), "a path's text is another path");
    for (size_t step = 1; step < path.steps.size(); ++step) analysis::Path::parse(path.before(step));
  }
  protocol::WatchPath watch;
  if (attempt([&] { watch = protocol::WatchPath::parse(input); })) {
    require(watch.elements >= 1 && watch.elements <= protocol::WatchPath::kMaxElements, "a range has a wrong size");
    require(analysis::parse_history_path(input).elements == watch.elements, "history takes a watch for another range");
  }
  attempt([&] { analysis::parse_history_path(input); });
  attempt([&] { analysis::Comparison::parse(input); });
  const bool marks = attempt([&] { protocol::MarkCondition::parse(input); });
  attempt([&] {
    const auto other = analysis::parse_path_comparison(input).other;
    require(!other || !marks, "--mark-when takes a path that it would never follow");
    require(!other || !other->steps.empty(), "a bare value is taken for a path");
  });
  attempt([&] { analysis::InstancePath::parse_list(input); });
  check_sql_text(input);
  check_texts_of_attaching(std::string(input));
  attempt([&] {
    const auto pattern = protocol::TracePattern::parse(input);
    require(protocol::TracePattern::parse(pattern.text()).text() == pattern.text(),
            "a pattern's text is another pattern");
    NearestNames nearest;
    for (const char* name : {"app.Outer$Inner", "$", "A"}) {
      if (!pattern.takes_class(name) && !pattern.takes_field_of(name))
        pattern.offer(name, std::array<std::string, 1>{"total"}, nearest);
    }
  });
  for (const auto parse : {protocol::MarkPattern::parse_exception, protocol::MarkPattern::parse_method}) {
    attempt([&] {
      require(parse(parse(input).typed).class_name == parse(input).class_name, "a mark's text is another's");
    });
  }
  attempt([&] { parse_number(input, "number"); });

  protocol::RecorderOptions options;
  if (attempt([&] { options = protocol::RecorderOptions::parse(input); })) {
    require(protocol::RecorderOptions::parse(options.to_string()) == options, "options changed in the environment");
    options.output_for(1);
  }

  if (const auto mapping = snapshot::parse_mapping(input)) require(!mapping->range.empty(), "a mapping is empty");
  format::PageBlock block;
  if (attempt([&] { format::unpack_pages(input, input.size() % 4, block); })) {
    require(block.left_out.empty() || block.left_out.size() * kPageSize == block.pages.size(), "a page has no mask");
  }

  for (const char byte : report::printable(input)) {
    require(static_cast<uint8_t>(byte) >= ' ' && byte != '\x7f', "a control character would reach the terminal");
  }
}

}  // namespace heapreel::fuzz
