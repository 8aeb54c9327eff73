#include "bench/bench.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <fstream>
#include <iostream>

#include "bench/session.h"
#include "bench/suites.h"

namespace spargo::bench {
namespace {

struct Command {
  Settings settings;
  std::vector<std::string> products, types;
  std::string device = "auto";
  std::string kernels = "auto";
  bool deterministic = false;
  bool json = false;
  std::string outputPath, chartPath;
};

void declareOptions(CLI::App& app, Command& command) {
  std::vector<std::string> products;
  for (const Suite& suite : suites())
    products.emplace_back(suite.product);
  const auto addList = [&](const char* name, auto& items, const char* help) {
    return app.add_option(name, items, help)->delimiter(',')->allow_extra_args(false);
  };
  app.add_option("matrices", command.settings.matrices,
                 concat("Files, folders of them, the sets `generated` (the default) and `applied`, "
                        "or one of ",
                        kGeneratorNames));
  addList("--products", command.products, "What to time (default: all)")
      ->check(CLI::IsMember(products));
  addList("--types", command.types, "Element types, in place of each product's standard ones")
      ->check(CLI::IsMember({"f16", "bf16", "f32", "f64"}));
  addList("--widths", command.settings.widths, "Dense widths, in place of the standard ones")
      ->check(CLI::Range(1, 1 << 16));
  app.add_flag("--column-major", command.settings.columnMajor, "Store dense matrices by columns");
  app.add_option("--device", command.device, "auto, cpu, cuda, cuda:N or checked");
  app.add_option("--kernels", command.kernels, "Which kernels Spargo may use")
      ->check(CLI::IsMember(kWordsFor<KernelChoice>));
  app.add_flag("--deterministic", command.deterministic, "Time Spargo's repeatable kernels");
  app.add_flag("--json", command.json, "Print JSON in place of the table");
  app.add_option("-o,--output", command.outputPath, "Also write the JSON to this file");
  app.add_option("--chart", command.chartPath, "Draw the speed-ups into this SVG file");
}

void execute(Command& command) {
  for (const std::string& type : command.types)
    command.settings.types.push_back(parseElementType(type).value());
  if (command.device == "auto" && surveyGpus().count == 0)
    std::cerr << "spargo: running on the CPU, with no peer: " << surveyGpus().whyNone << "\n";
  Context context(openDevice(command.device),
                  {.kernels = parseChoice<KernelChoice>("--kernels", command.kernels),
                   .deterministic = command.deterministic});
  require(command.chartPath.empty() || context.device().kind() == DeviceKind::Cuda,
          "--chart draws speed-ups over the vendor's library, which needs a GPU");
  const std::array files = {std::pair(command.outputPath, &writeJson),
                            std::pair(command.chartPath, &writeChart)};
  for (const auto& [path, write] : files)
    require(path.empty() || std::ofstream(path, std::ios::app).good(), "cannot write ", path);

  Session session(context, command.settings);
  for (const Suite& suite : suites())
    if (command.products.empty() || std::ranges::count(command.products, suite.product) > 0)
      suite.run(session);

  (command.json ? writeJson : writeTable)(std::cout, session.report());
  for (const auto& [path, write] : files) {
    if (path.empty())
      continue;
    std::ofstream file(path);
    write(file, session.report());
    require(file.flush().good(), "cannot write ", path);
  }
  const auto wrong = std::ranges::count_if(session.report().results, &Result::isWrong);
  if (wrong > 0)
    fail(ErrorKind::Internal, wrong, " of the results are wrong");
}

}  // namespace

int run(int argc, char** argv) {
  CLI::App app("Times Spargo beside the vendor's library and checks every result", argv[0]);
  Command command;
  declareOptions(app, command);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  try {
    execute(command);
  } catch (const std::exception& error) {
    std::cerr << "spargo: error: " << error.what() << "\n";
    return 1;
  }
  return 0;
}

}  // namespace spargo::bench
