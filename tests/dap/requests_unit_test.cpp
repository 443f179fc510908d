#include <random>

#include "dap/framing.h"
#include "dap/server.h"
#include "dap/sources.h"
#include "support/catch.h"
#include "support/process.h"

namespace heapreel::test {
namespace {

std::string with_header(const std::string& body) {
  return "Content-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body;
}

std::string dap_request(const std::string& command, const std::string& arguments = "{}") {
  return with_header(R"({"seq":7,"type":"request","command":")" + command + R"(","arguments":)" + arguments + "}");
}

// The stream comes in pieces of random sizes.
std::vector<Json> responses_to(std::string_view stream, unsigned seed) {
  dap::MessageReader sent;
  dap::Server server([&](std::string_view bytes) { sent.add(bytes); });
  std::mt19937 random(seed);
  while (!stream.empty()) {
    const std::string_view piece = stream.substr(0, 1 + random() % (1U << seed));
    server.receive(piece);
    stream.remove_prefix(piece.size());
  }
  std::vector<Json> responses;
  while (auto message = sent.next()) {
    if (message->at("type") == "response") responses.push_back(std::move(*message));
  }
  return responses;
}

TEST_CASE("a malformed request gets one error, and the debug adapter goes on") {
  const auto [bad, reason] = GENERATE(table<std::string, std::string>({
      {with_header("{nonsense"), "not JSON"},
      {with_header(""), "not JSON"},
      {with_header("\"\xff\""), "not JSON"},
      {with_header(std::string(20'000, '[') + std::string(20'000, ']')), "must be an object"},
      {with_header("{}"), "'seq' is missing"},
      {with_header(R"({"seq":1,"type":"event","command":"threads"})"), "'type'"},
      {"Content-Length: 3\r\n\r\n{\"seq\":1}", "not JSON"},
      {"Content-Length: 30\r\n\r\n{}", "not JSON"},
      {"Content-Length: 99999999999\r\n\r\n{}", "up to"},
      {"Content-Length: 99999999999999999999999\r\n\r\n", "up to"},
      {"Content-Length: -1\r\n\r\n", "up to"},
      {"Content-Length: 2\n\n{}", "Content-Length"},
      {"Content-Type: json\r\n\r\n{}", "must start with"},
      {"{\"seq\":1}\n", "must start with"},
      {std::string(5000, 'x'), "must start with"},
      {dap_request("frobnicate"), "unknown command"},
      {dap_request("threads"), "send launch first"},
      {dap_request("stepBack"), "send launch first"},
      {dap_request("launch", "[]"), "'arguments' must be an object"},
      {dap_request("launch"), "'recording' is missing"},
      {dap_request("launch", R"({"recording":3})"), "must be a string"},
      {dap_request("launch", R"({"recording":"x","sourcePaths":[1]})"), "must be a string"},
      {dap_request("launch", R"({"recording":"absent\u001b.reel"})"), "absent\\"},
      {dap_request("setDataBreakpoints", R"({"breakpoints":[3]})"), "must be an object"},
      {dap_request("setBreakpoints", R"({"breakpoints":[{"line":-1}]})"), "not negative"},
  }));
  for (const unsigned seed : {0, 4, 16}) {
    CAPTURE(bad.substr(0, 80), seed);
    const std::vector<Json> responses = responses_to(bad + dap_request("initialize"), seed);
    REQUIRE(responses.size() == 2);
    CHECK(responses[0]["success"] == false);
    INFO(responses[0]["message"]);
    CHECK(contains(responses[0]["message"], reason));
    CHECK(responses[1]["request_seq"] == 7);
    CHECK(responses[1]["body"]["supportsStepBack"] == true);
  }
}

TEST_CASE("the debug adapter passes over other header fields, and answers nothing after a disconnect") {
  const std::vector<Json> responses =
      responses_to("Content-Type: json\r\n" + dap_request("disconnect", "null") + dap_request("initialize"), 3);
  REQUIRE(responses.size() == 1);
  CHECK(responses[0]["success"] == true);
}

TEST_CASE("a frame's source is the one file of its name and package, inside the source folders") {
  const Scratch scratch;
  const auto add = [&](const std::string& name, const std::string& content) {
    std::filesystem::create_directories(std::filesystem::path(scratch / name).parent_path());
    write_file(scratch / name, content);
    return scratch / name;
  };
  const std::string order = add("root/a/src/shop/Order.java", "/*\npackage other;\n*/ package shop;\n");
  add("root/a/src/other/Order.java", "package other;\n");
  add("root/a/Twin.java", "package shop;\n");
  add("root/b/Twin.java", "package shop;\n");
  add("Secret.java", "");
  dap::Sources sources({scratch / "root", scratch / "absent"});
  CHECK(sources.find({.class_name = "shop.Order$Line", .file = "Order.java"}) == order);
  CHECK(sources.find({.class_name = "bank.Order", .file = "Order.java"}).empty());
  CHECK(sources.find({.class_name = "shop.Twin", .file = "Twin.java"}).empty());
  CHECK(sources.find({.class_name = "Secret", .file = "../Secret.java"}).empty());
  CHECK(sources.find({.class_name = scratch / ".Secret", .file = "Secret.java"}).empty());
  CHECK(sources.missing_folders() == Words{scratch / "absent"});
}

}  // namespace
}  // namespace heapreel::test
