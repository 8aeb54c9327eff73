// Programs, in MLIR's text or as recorded ops, and what the compiler tells of them.

#include "source.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "frontend/api.h"
#include "support/api_types.h"
#include "support/format_names.h"
#include "threads.h"

namespace nb = nanobind;
using namespace spargo::frontend;

namespace spargo::python {
namespace {

using api::kNumberFormat;

template <typename Read>
auto listOf(nb::handle items, const Read& read) {
  std::vector<decltype(read(items))> all;
  for (const nb::handle item : items)
    all.push_back(read(item));
  return all;
}

/// A file's name need not be UTF-8.
std::string textOf(nb::handle text) {
  const auto bytes = nb::cast<nb::bytes>(text.attr("encode")("utf-8", "replace"));
  return {bytes.c_str(), bytes.size()};
}

Setting settingOf(nb::handle value) {
  if (nb::isinstance<nb::tuple>(value))
    return {listOf(value, settingOf)};
  if (nb::isinstance<nb::str>(value))
    return {textOf(value)};
  if (nb::isinstance<nb::float_>(value))
    return {nb::cast<double>(value)};
  return {nb::cast<std::int64_t>(value)};
}

Operand operandOf(nb::handle kind) {
  const auto format = nb::cast<std::string>(kind.attr("format"));
  const auto rank = nb::cast<std::size_t>(kind.attr("rank"));
  const bool isNumber = format == kNumberFormat;
  return {
      .number = numberOf(nb::cast<int>(kind.attr("element")), nb::cast<bool>(kind.attr("adapts"))),
      .shape = Shape(rank, -1),
      .format = isNumber ? Format::dense() : parseFormat(format, rank),
      .isNumber = isNumber};
}

std::string formatOf(const Operand& type) {
  return type.isNumber ? std::string(kNumberFormat) : nameOf(type.format);
}

RecordedOp opOf(nb::handle op) {
  return {textOf(op.attr("name")), listOf(op.attr("attributes"), settingOf)};
}

RecordedBlock blockOf(nb::handle block) {
  const auto entryOf = [](nb::handle entry) {
    RecordedOp op = opOf(entry[0]);
    op.operands = nb::cast<ValueNumbers>(entry[1]);
    op.results = nb::cast<ValueNumbers>(entry[2]);
    op.regions = listOf(entry[3], blockOf);
    op.file = textOf(entry[4]);
    op.line = nb::cast<unsigned>(entry[5]);
    return op;
  };
  return {nb::cast<ValueNumbers>(block[0]), listOf(block[1], entryOf),
          nb::cast<ValueNumbers>(block[2])};
}

Recording recordingOf(nb::handle recording) {
  return {listOf(recording[0], operandOf), blockOf(recording[1])};
}

std::vector<int> splitsOf(nb::handle kinds) {
  const auto splits = listOf(kinds, [](nb::handle kind) {
    const nb::object split = kind.attr("split");
    return split.is_none() ? -1 : nb::cast<int>(split);
  });
  return std::ranges::count(splits, -1) < std::ssize(splits) ? splits : std::vector<int>();
}

struct Request {
  explicit Request(nb::handle fields) : source{textOf(fields.attr("name"))} {
    if (const nb::object program = fields.attr("program"); nb::isinstance<nb::str>(program)) {
      source.text = textOf(program);
    } else {
      source.recording = recordingOf(program);
      options.splits = splitsOf(program[0]);
    }
    options.entry = textOf(fields.attr("entry"));
  }

  Source source;
  CompileOptions options;
};

std::string emitStage(nb::handle source, const std::string& stage) {
  const Request request(source);
  const Unlocked unlocked;
  return emit(request.source, request.options, stage);
}

auto explainOps(nb::handle source) {
  const Request request(source);
  const Unlocked unlocked;
  std::vector<std::tuple<std::string, std::string, std::string, std::string>> rows;
  for (const compiler::OpPlacement& op : explain(request.source, request.options))
    rows.emplace_back(op.location, op.kind, op.onHost ? "host" : "device", op.reason);
  return rows;
}

auto signatureOf(nb::handle source) {
  const Request request(source);
  const Unlocked unlocked;
  const Signature found = signature(request.source, request.options);
  const auto describe = [](const std::vector<Operand>& types) {
    std::vector<std::tuple<int, Shape, std::string>> all;
    all.reserve(types.size());
    for (const Operand& type : types)
      all.emplace_back(elementOf(type.number), type.shape, formatOf(type));
    return all;
  };
  return std::pair(describe(found.parameters), describe(found.results));
}

nb::list resultKinds(nb::handle recording) {
  nb::list kinds;
  for (const Operand& type : resultTypes(recordingOf(recording)))
    kinds.append(nb::make_tuple(elementOf(type.number), type.shape.size(), formatOf(type),
                                type.number.adapts));
  return kinds;
}

std::vector<int> resultSplits(nb::handle source) {
  const Request request(source);
  const Unlocked unlocked;
  return splitDimensions(request.source, request.options).results;
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    raise(error.kind() == ErrorKind::InvalidInput  ? kSpargoInvalidInput
          : error.kind() == ErrorKind::Unsupported ? kSpargoUnsupported
                                                   : kSpargoInternalError,
          error.what());
  }
}

}  // namespace

std::function<SpargoFunction*(const SpargoContext*)> prepareCompile(nb::handle source,
                                                                    const char* cacheFolder) {
  Request request(source);
  request.options.cacheFolder = cacheFolder;
  return [request = std::move(request)](const SpargoContext* context) {
    return compileFunction(context, request.source, request.options);
  };
}

void bindSource(nb::module_& module) {
  nb::register_exception_translator(translate);
  module.def("emit", emitStage);
  module.def("explain", explainOps);
  module.def("signature", signatureOf);
  module.def("result_kinds", resultKinds);
  module.def("result_splits", resultSplits);
  module.def("result_shape", [](nb::handle op, const std::vector<Shape>& shapes) {
    return resultShape(opOf(op), shapes);
  });
}

}  // namespace spargo::python
