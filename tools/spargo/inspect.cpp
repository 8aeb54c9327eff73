// The commands that show what the compiler makes of a program.

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <nlohmann/json.hpp>

#include "commands.h"
#include "io/output_file.h"

namespace spargo::tool {
namespace {

using compiler::OpPlacement;

const char* placeOf(const OpPlacement& op) { return op.onHost ? "host" : "device"; }

void printJson(const std::vector<OpPlacement>& ops) {
  using Json = nlohmann::ordered_json;
  Json rows = Json::array();
  for (const OpPlacement& op : ops)
    rows.push_back({{"location", op.location},
                    {"kind", op.kind},
                    {"place", placeOf(op)},
                    {"reason", op.reason}});
  // A file's name need not be UTF-8.
  std::cout << Json{{"ops", rows}}.dump(2, ' ', false, Json::error_handler_t::replace) << "\n";
}

void printTable(const std::vector<OpPlacement>& ops) {
  std::size_t width = std::string_view("location").size();
  for (const OpPlacement& op : ops)
    width = std::max(width, op.location.size());
  const auto printRow = [&](const std::string& location, const std::string& kind,
                            const std::string& place, const std::string& reason) {
    std::cout << std::left << std::setw(static_cast<int>(width) + 2) << location << std::setw(11)
              << kind << std::setw(reason.empty() ? 0 : 8) << place << reason << "\n";
  };
  printRow("location", "kind", "place", "reason");
  for (const OpPlacement& op : ops)
    printRow(op.location, op.kind, placeOf(op), op.reason);
}

}  // namespace

void compile(const frontend::Source& source, const frontend::CompileOptions& options,
             const std::string& stage, const std::filesystem::path& output) {
  io::OutputFile file(output);
  file.write(frontend::emit(source, options, stage));
  file.commit();
}

void explain(const frontend::Source& source, const frontend::CompileOptions& options, bool json) {
  const std::vector<OpPlacement> ops = frontend::explain(source, options);
  json ? printJson(ops) : printTable(ops);
}

}  // namespace spargo::tool
