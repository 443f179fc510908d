#include "sql/session.h"

#include <fmt/format.h>
#include <unistd.h>

#include "analysis/state/open_state.h"
#include "report/text.h"
#include "sql/interruption.h"
#include "sql/query_text.h"
#include "sql/statement.h"

namespace heapreel::sql {
namespace {

// The first number that the statement compares with and that is an address in the heap. Empty if there is none.
std::string compared_address(const analysis::State& state, const std::string& statement) {
  const std::vector<Token> tokens = tokens_of(statement);
  const auto compares = [](const Token& token) {
    return token.is_symbol('=') || token.is_symbol('>') || token.is_word("is") || token.is_word("not");
  };
  for (size_t index = 2; index < tokens.size(); ++index) {
    const Token& token = tokens[index];
    const bool opens_list = tokens[index - 1].is_symbol('(') && tokens[index - 2].is_word("in");
    if (token.kind != Token::Kind::kNumber || !token.text.starts_with("0x")) continue;
    if (!opens_list && (!compares(tokens[index - 1]) || tokens[index - 2].is_word("address"))) continue;
    if (state.objects().space_of(parse_address(token.text).value_or(Address())) != nullptr) return token.text;
  }
  return "";
}

}  // namespace

struct Session::Parts {
  explicit Parts(std::unique_ptr<analysis::State> state) : heap(std::move(state)), catalog(heap), functions(heap) {}

  Heap heap;
  Catalog catalog;
  Functions functions;
};

Session::Session(const std::string& state_operand, analysis::OpenOptions options, Format format)
    : format_(format), warn_(options.warn) {
  options.progress = [this](std::string_view step, uint64_t done, uint64_t total) {
    check_interruption();
    if (!progress_line_) progress_line_ = report::terminal_progress();
    progress_line_(step, done, total);
  };
  parts_ = std::make_unique<Parts>(analysis::open_state(state_operand, options));
  progress_line_ = nullptr;
}

Session::~Session() = default;

void Session::run(const std::string& statement) {
  parts_->heap.remarks() = {};
  try {
    print_rows(statement);
  } catch (...) {
    progress_line_ = nullptr;
    throw;
  }
  print_warnings(statement);
}

void Session::print_rows(const std::string& statement) {
  const InterruptionScope interruption;
  const bool shares_terminal = isatty(STDOUT_FILENO) != 0;
  Statement query(parts_->catalog, parts_->functions, statement);
  const auto printer = ResultPrinter::create(format_, query.column_names());
  for (std::vector<Cell> row; query.next(row);) {
    if (shares_terminal) progress_line_ = nullptr;
    printer->add(row);
  }
  progress_line_ = nullptr;
  printer->finish();
  std::fflush(stdout);
}

void Session::print_warnings(const std::string& statement) {
  Heap& heap = parts_->heap;
  const Heap::Remarks& remarks = heap.remarks();
  for (const auto& [names, reason] : remarks.dead_ends) {
    if (!remarks.successes.contains(names)) heap.warn("a path was NULL in every row: " + reason);
  }
  for (const std::string& function : remarks.without_epoch) {
    if (!remarks.ranges_over_states) break;
    heap.warn(fmt::format("{}() read only state {}, though the query names epochs: give it one as a last argument",
                          function, heap.anchor().epoch()));
  }
  const std::string address = remarks.gave_plain_address ? compared_address(heap.anchor(), statement) : "";
  if (!address.empty()) {
    heap.warn(
        fmt::format("to a function's result, or a column that can hold numbers, {0} is a number; the address is "
                    "'{0}'",
                    address));
  }
  for (const std::string& warning : remarks.warnings) {
    if (warn_) warn_(warning);
  }
}

std::string Session::summary() const {
  std::string text;
  for (const auto& table : parts_->catalog.fixed_tables()) {
    const Table::Shape& shape = table->shape();
    std::vector<std::string> names = {"epoch"};
    for (const Column& column : shape.columns) names.push_back(column.name);
    const char* argument = !shape.argument ? "" : shape.argument->is_address ? "(address)" : "(path)";
    text += fmt::format("  {:<18}{}\n", shape.name + argument, fmt::join(names, ", "));
  }
  return text + fmt::format("Functions: {}\n", fmt::join(Functions::names(), ", "));
}

std::string only_statement(const std::string& query) {
  Statements statements = split_statements(query);
  if (!tokens_of(statements.rest).empty()) statements.whole.push_back(statements.rest);
  if (statements.whole.empty()) throw Error("the query is empty: leave it out for a prompt");
  if (statements.whole.size() > 1) throw Error("QUERY is one statement: give several on stdin");
  return statements.whole.front();
}

}  // namespace heapreel::sql
