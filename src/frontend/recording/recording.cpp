#include "frontend/recording/recording.h"

#include <bit>

#include "support/format_names.h"

namespace spargo::frontend {
namespace {

template <typename Kind>
const Kind& held(const Setting& setting, const char* wanted) {
  const Kind* found = std::get_if<Kind>(&setting.value);
  require(found != nullptr, "an attribute of a recorded op must be ", wanted);
  return *found;
}

class Fingerprint {
public:
  void add(std::int64_t number) { bytes.append(reinterpret_cast<char*>(&number), sizeof(number)); }
  void add(std::size_t number) { add(static_cast<std::int64_t>(number)); }
  void add(double number) { add(std::bit_cast<std::int64_t>(number)); }

  void add(const std::string& text) {
    add(text.size());
    bytes += text;
  }

  template <typename Item>
  void add(const std::vector<Item>& items) {
    add(items.size());
    for (const Item& item : items)
      add(item);
  }

  void add(const Setting& setting) {
    add(setting.value.index());
    std::visit([&](const auto& value) { add(value); }, setting.value);
  }

  void add(const Operand& type) {
    add(concat(type.number, " ", type.number.adapts, type.isNumber, type.shape.size(), " ",
               nameOf(type.format)));
  }

  void add(const RecordedOp& op) {
    addAll(op.name, op.attributes, op.operands, op.results, op.regions, op.file,
           std::size_t{op.line});
  }

  void add(const RecordedBlock& block) { addAll(block.arguments, block.ops, block.results); }

  template <typename... Parts>
  void addAll(const Parts&... parts) {
    (add(parts), ...);
  }

  std::string bytes;
};

}  // namespace

std::int64_t Setting::integer() const { return held<std::int64_t>(*this, "an integer"); }
double Setting::real() const { return held<double>(*this, "a real number"); }
const std::string& Setting::text() const { return held<std::string>(*this, "text"); }
const Settings& Setting::list() const { return held<Settings>(*this, "a list"); }

Recording recordExpression(const std::string& text, std::vector<Operand> operands,
                           const std::string& file) {
  Settings names;
  ValueNumbers parameters;
  for (const Operand& operand : operands) {
    names.push_back({operand.name});
    parameters.push_back(parameters.size());
  }
  const ValueNumbers results = {operands.size()};
  const RecordedOp op{"expression", {{text}, {names}}, parameters, results, {}, file};
  return {std::move(operands), {parameters, {op}, results}};
}

std::string fingerprint(const Recording& recording) {
  Fingerprint print;
  print.addAll(recording.parameters, recording.body);
  return std::move(print.bytes);
}

}  // namespace spargo::frontend
