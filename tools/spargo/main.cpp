// Reads the command line of `spargo` (docs/cli.md).

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <functional>
#include <iostream>
#include <regex>
#include <span>
#include <string_view>

#include "bench/bench.h"
#include "commands.h"
#include "frontend/library.h"
#include "world.h"

namespace spargo::tool {
namespace {

constexpr int kFailed = 1;
constexpr int kBadUsage = 2;

/// An option that takes one of a few words.
template <typename Choice>
void addChoice(CLI::App& command, const std::string& name, Choice& choice,
               const std::string& help) {
  const auto choose = [&choice, name](const std::string& word) {
    choice = parseChoice<Choice>(name, word);
  };
  command.add_option_function<std::string>(name, choose, help)
      ->check(CLI::IsMember(kWordsFor<Choice>));
}

CLI::Validator expecting(const std::string& expected,
                         const std::function<bool(const std::string&)>& accepts) {
  return {[=](const std::string& given) {
            return accepts(given) ? "" : "expected " + expected + ", but got '" + given + "'";
          },
          ""};
}

CLI::Validator matching(const std::string& pattern, const std::string& expected) {
  return expecting(expected, [=](const std::string& given) {
    return std::regex_match(given, std::regex(pattern));
  });
}

/// Leads the words after `--`. CLI11 would leave the subcommand there, once it has an argument.
constexpr char kLiteralMark = '\0';

std::string withoutMark(const std::string& word) {
  return word.substr(word.starts_with(kLiteralMark));
}

/// Last first, as CLI11 takes them.
std::vector<std::string> wordsToParse(const CLI::App& app, std::span<char*> given) {
  std::vector<std::string> words(given.begin(), given.end());
  const auto dashes = std::ranges::find(words, "--");
  const auto isValueOfOption = [&] {
    const CLI::Option* before = app.get_subcommand(words.front())->get_option_no_throw(dashes[-1]);
    return before && before->nonpositional() && before->get_expected_min() > 0;
  };
  if (dashes != words.end() && (words.front() == "run" || words.front() == "eval") &&
      !isValueOfOption())
    for (auto word = words.erase(dashes); word != words.end(); ++word)
      word->insert(word->begin(), kLiteralMark);
  std::ranges::reverse(words);
  return words;
}

void addFileOptions(CLI::App& command, FileHints& hints) {
  addChoice(command, "--kind", hints.kind, "What text files without a banner hold");
  addChoice(command, "--base", hints.base, "What FROSTT files and edge lists count from");
}

void addRunOptions(CLI::App& command, RunSettings& settings) {
  Options& options = settings.options;
  command.add_option("-o,--output", settings.outputs, "File for the next result")
      ->allow_extra_args(false)
      ->type_name("FILE");
  command.add_option("--device", settings.device, "auto, cpu, cuda, cuda:N or checked")
      ->check(
          matching("auto|cpu|checked|cuda(:[0-9]{1,4})?", "auto, cpu, cuda, cuda:N or checked"));
  addChoice(command, "--kernels", options.kernels, "Whose kernels run the products");
  addChoice(command, "--transfer", options.transfer, "How data reaches the device");
  command
      .add_option("--memory-limit", options.memoryLimit, "Most device memory to hold, as in 512M")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false).description(""))
      ->transform(matching("[0-9]+ ?[A-Za-z]*", "a size such as 4096, 512M or 2GiB"))
      ->type_name("SIZE");
  command.add_flag("--deterministic", options.deterministic, "Give the same bits on every run");
  addChoice(command, "--spgemm-algorithm", options.spgemmAlgorithm,
            "cuSPARSE's algorithm for SpGEMM");
  command
      .add_option("--spgemm-chunk-fraction", options.spgemmChunkFraction,
                  "The share of the products that alg3 holds at once")
      ->check(expecting("a fraction above 0 and at most 1", [](const std::string& given) {
        float fraction = 0;
        return CLI::detail::lexical_cast(given, fraction) && fraction > 0 && fraction <= 1;
      }));
  addFileOptions(command, settings.hints);
  command.add_option("--seed", settings.seed, "Seed of `random` arguments")
      ->check(matching("[0-9]{1,19}", "a whole number"));
  command.add_flag("--profile", settings.profile, "Print the time of each op on standard error");
  command.add_option("--stats", settings.stats, "Write counts of transfers and memory as JSON")
      ->type_name("FILE");
}

class CommandLine {
public:
  CommandLine() {
    app_.require_subcommand(1);
    app_.set_version_flag("--version", "spargo " SPARGO_VERSION);

    CLI::App& running = addProgramCommand("run", "Compile a program and run it");
    running
        .add_option("arguments", settings_.arguments,
                    "One a parameter: a file, a number, or ones, zeros or random, with a shape "
                    "if need be (ones:100x32)")
        ->transform(withoutMark);
    addRunOptions(running, settings_);
    running.callback([this] { run(source(), options_, settings_); });

    CLI::App& evaluating = *app_.add_subcommand("eval", "Run an index expression");
    evaluating.add_option("expression", expression_, "As in 'y(i) = A(i,j) * x(j)'")
        ->required()
        ->transform(withoutMark);
    evaluating
        .add_option("operands", settings_.arguments,
                    "NAME=VALUE, with a value as in run, and a format if need be "
                    "(A=a.mtx:csc)")
        ->transform(withoutMark);
    addRunOptions(evaluating, settings_);
    evaluating.callback([this] { eval(expression_, settings_); });

    CLI::App& explaining =
        addProgramCommand("explain", "Show where each op runs on a GPU, and why");
    explaining.add_flag("--json", json_, "Print JSON in place of the table");
    explaining.callback([this] { explain(source(), options_, json_); });

    CLI::App& compiling = addProgramCommand(
        "compile", "Make a shared library of a program, or show it after a stage of the compiler");
    const CLI::Option* emit = compiling.add_option("--emit", stage_, "The last stage")
                                  ->check(CLI::IsMember(frontend::emitChoices()))
                                  ->capture_default_str();
    compiling
        .add_option("-o,--output", output_,
                    "In place of standard output. Without --emit, libNAME.so is a shared library, "
                    "with NAME.h beside it")
        ->type_name("FILE");
    compiling
        .add_option("--cpu", cpu_, "The oldest processor that a library must run on, or native")
        ->capture_default_str();
    compiling.callback([this, emit] {
      std::error_code ignored;
      require(!std::filesystem::equivalent(program_, output_, ignored),
              "-o names the program itself, ", program_);
      const std::string file = output_.filename().string();
      require(!emit->empty() || !(file.ends_with(".o") || file.ends_with(".a")), "cannot make ",
              file, ": name a shared library, as in libk.so, or give --emit for text");
      require(!options_.distributed || !emit->empty(),
              "a distributed program is shown with --emit, and run with `spargo run`");
      if (emit->empty() && frontend::namesLibrary(output_))
        frontend::writeLibrary(source(), options_, cpu_, output_);
      else
        compile(source(), options_, stage_, output_);
    });

    CLI::App& showing =
        *app_.add_subcommand("show", "Describe a matrix's file, and draw its pattern");
    showing.add_option("file", shown_, "In any format that Spargo reads")->required();
    showing.add_option("-o,--output", output_, "A .png file for the picture")->type_name("FILE");
    addFileOptions(showing, settings_.hints);
    showing.callback([this] { show(shown_, settings_.hints, output_); });

    app_.add_subcommand("bench", "Time Spargo's products beside the vendor's");
    app_.add_subcommand("info", "List the devices and libraries found")->callback(info);
  }

  int execute(int argc, char** argv) {
    if (argc > 1 && argv[1] == std::string_view("bench")) {
      std::string name = "spargo bench";
      argv[1] = name.data();
      return bench::run(argc - 1, argv + 1);
    }
    try {
      app_.parse(wordsToParse(app_, std::span(argv, argc).subspan(1)));
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : kBadUsage;
    }
    return 0;
  }

private:
  CLI::App& addProgramCommand(const std::string& name, const std::string& help) {
    CLI::App& command = *app_.add_subcommand(name, help);
    command.add_option("program", program_, "An .mlir file, or - for standard input")
        ->required()
        ->transform(withoutMark);
    command.add_option("--entry", options_.entry, "The function to compile")->type_name("NAME");
    command.add_flag("--distributed", options_.distributed, "Split the rows among MPI's ranks");
    return command;
  }

  frontend::Source source() const { return frontend::readSource(program_); }

  CLI::App app_{"Spargo compiles sparse tensor programs for NVIDIA GPUs and for the CPU.",
                "spargo"};
  std::string program_, expression_;
  frontend::CompileOptions options_;
  RunSettings settings_;
  bool json_ = false;
  std::string stage_ = "llvm";
  std::string cpu_ = "x86-64-v2";
  std::filesystem::path shown_, output_;
};

}  // namespace
}  // namespace spargo::tool

int main(int argc, char** argv) {
  std::string failure;
  try {
    const int status = spargo::tool::CommandLine().execute(argc, argv);
    spargo::require(std::fflush(stdout) == 0 && !std::ferror(stdout),
                    "cannot write to standard output");
    spargo::tool::leaveWorld(nullptr);
    return status;
  } catch (const std::bad_alloc&) {
    failure = "out of host memory";
  } catch (const std::exception& error) {
    failure = error.what();
  }
  std::fflush(stdout);
  std::cerr << "spargo: " + failure + "\n";
  spargo::tool::leaveWorld(failure.c_str());
  return spargo::tool::kFailed;
}
