#include <algorithm>
#include <exception>
#include <iostream>
#include <optional>
#include <span>

#include "arguments.h"
#include "commands.h"
#include "expression.h"
#include "io/numbers.h"
#include "io/output_file.h"
#include "runtime/files/files.h"
#include "stats.h"
#include "stock/mgpu/session.h"
#include "watchers.h"
#include "world.h"

namespace spargo::tool {
namespace {

Device& openChosenDevice(const std::string& name, bool speaks) {
  Device& device = openDevice(name);
  if (speaks && name == "auto" && device.kind() != DeviceKind::Cuda)
    std::cerr << "spargo: running on the CPU, as there is no GPU (" << surveyGpus().whyNone
              << ")\n";
  return device;
}

/// The first few stored values.
std::string sample(const Tensor& tensor) {
  constexpr std::int64_t kShown = 8;
  const std::byte* values = tensor.values()->read<std::byte>().data();
  std::string text;
  for (std::int64_t i = 0; i < std::min(kShown, tensor.valueCount()); ++i) {
    std::string value = io::formatValue(tensor.type(), values + i * sizeOf(tensor.type()));
    if (isComplex(tensor.type()))
      value = "(" + value.replace(value.find(' '), 1, ", ") + ")";
    text += (i == 0 ? "" : ", ") + value;
  }
  return tensor.valueCount() > kShown ? text + ", ..." : text;
}

std::string summary(const Tensor& tensor) {
  if (tensor.rank() == 0)
    return concat(tensor.type(), " = ", sample(tensor));
  return concat(describe(tensor),
                tensor.isSparse() ? concat(" with ", tensor.valueCount(), " entries") : "", " = [",
                sample(tensor), "]");
}

std::vector<Tensor> runWatched(const frontend::Program& program, Context& context,
                               std::vector<Tensor> arguments, bool profiled) {
  std::optional<Profile> profile;
  std::optional<Progress> progress;
  if (profiled)
    profile.emplace(context);
  if (Progress::hasTerminal() && !context.options().ranks)
    progress.emplace(context.stats());
  context.options().onOperation = [&](const char* location, const char* operation) {
    if (profile)
      profile->enter(location, operation);
    if (progress)
      progress->enter(location, operation);
  };
  std::vector<Tensor> results;
  program.withKernelsLoaded(
      [&] { results = abi::Function(program.function())(context, std::move(arguments)); });
  context.options().onOperation = nullptr;
  progress.reset();
  if (profile) {
    profile->enter(nullptr, nullptr);
    profile->print(std::cerr);
  }
  return results;
}

void report(const Context& context, const Distribution* distribution, std::size_t number,
            const Tensor& result) {
  std::string text;
  if (distribution != nullptr && distribution->splitsResult(number))
    text = distribution->describeResult(number, result);
  if (distribution == nullptr || ranksOf(context).rank() == 0)
    std::cout << "result " << number + 1 << ": " << (text.empty() ? summary(result) : text) << "\n";
}

void execute(const frontend::Program& program, Context& context, const RunSettings& settings,
             std::vector<Tensor> arguments, const Distribution* distribution) {
  std::optional<mgpu::Session> session;
  if (program.callsMgpu())
    session.emplace(context);
  const std::vector<Tensor> results =
      runWatched(program, context, std::move(arguments), settings.profile);
  // A kernel's fault shows only now if nothing has waited for it.
  context.queue().synchronize();

  const std::size_t written = settings.outputs.size();
  if (distribution != nullptr)
    distribution->write(settings.outputs, results);
  else
    writeTensors(settings.outputs, std::span(results).first(written));
  for (std::size_t i = written; i < results.size(); ++i)
    report(context, distribution, i, results[i]);
}

void checkOutputs(const RunSettings& settings) {
  for (const std::filesystem::path& output : settings.outputs)
    checkOutputPath(output);
  if (!settings.stats.empty())
    io::OutputFile::checkWritable(settings.stats);
}

void runWith(const frontend::Source& source, frontend::CompileOptions options,
             const RunSettings& settings,
             const std::function<std::vector<Tensor>(const abi::Function&, Distribution*)>& bind) {
  Ranks* ranks = settings.options.ranks.get();
  Device& device =
      openChosenDevice(ranks ? ranks->claimResources(settings.device) : settings.device,
                       !ranks || ranks->rank() == 0);
  options.forGpu = device.kind() == DeviceKind::Cuda;
  options.forHost = !options.forGpu;
  const frontend::Program program(source, options);
  const abi::Function function(program.function());
  const std::size_t results = function.results().size();
  require(settings.outputs.size() <= results, function.name(), " has ", results,
          results == 1 ? " result" : " results", ", but -o names ", settings.outputs.size());

  // The counts are taken when the context has gone, so that whatever is still held is a leak.
  std::shared_ptr<Stream> stream;
  std::exception_ptr failure;
  try {
    Context context(device, settings.options);
    stream = context.stream();
    std::optional<Distribution> distribution;
    if (ranks != nullptr) {
      ranks->connect(context);
      distribution.emplace(context, frontend::splitDimensions(source, options))
          .checkOutputs(function, settings.outputs);
    }
    Distribution* given = distribution ? &*distribution : nullptr;
    execute(program, context, settings, bind(function, given), given);
  } catch (const Error&) {
    failure = std::current_exception();
  }
  // After a failure the other ranks would not answer.
  if (stream && !settings.stats.empty() && !(failure && ranks))
    writeStats(settings.stats, *stream, ranks);
  if (failure)
    std::rethrow_exception(failure);
}

}  // namespace

void run(const frontend::Source& source, frontend::CompileOptions options, RunSettings settings) {
  if (options.distributed) {
    Ranks& ranks = *(settings.options.ranks = joinWorld());
    ranks.together([&] {
      if (ranks.rank() == 0)
        checkOutputs(settings);
    });
  } else {
    checkOutputs(settings);
  }
  runWith(source, std::move(options), settings,
          [&](const abi::Function& function, Distribution* distribution) {
            return bindArguments(function, settings.arguments, settings.seed, settings.hints,
                                 distribution);
          });
}

void eval(const std::string& expression, const RunSettings& settings) {
  checkOutputs(settings);
  BoundExpression bound =
      bindExpression(expression, settings.arguments, settings.seed, settings.hints);
  runWith(bound.source, {}, settings,
          [&](const abi::Function&, Distribution*) { return std::move(bound.arguments); });
}

}  // namespace spargo::tool
