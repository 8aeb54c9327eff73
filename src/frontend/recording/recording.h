// A program as a list of ops, each with a name, operands and attributes. Python records one, and an
// index expression is one. docs/architecture.md lists the ops. No MLIR shows here.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "frontend/expression/operand.h"

namespace spargo::frontend {

struct Setting;
using Settings = std::vector<Setting>;

/// An attribute of an op. Asking for another kind than it holds is an error.
struct Setting {
  std::variant<std::int64_t, double, std::string, Settings> value;

  std::int64_t integer() const;
  double real() const;
  const std::string& text() const;
  const Settings& list() const;
};

/// Values are numbered from 0 over the whole recording.
using ValueNumbers = std::vector<std::size_t>;

struct RecordedOp;

struct RecordedBlock {
  ValueNumbers arguments;
  std::vector<RecordedOp> ops;
  ValueNumbers results;
};

struct RecordedOp {
  std::string name;
  Settings attributes;
  ValueNumbers operands, results;
  std::vector<RecordedBlock> regions;
  std::string file;
  unsigned line = 1;
};

struct Recording {
  std::vector<Operand> parameters;  ///< One for each argument of the body. Sizes do not matter.
  RecordedBlock body;
};

/// An index expression whose operands, which have names, are the parameters.
SPARGO_COMPILER_API Recording recordExpression(const std::string& text,
                                               std::vector<Operand> operands,
                                               const std::string& file);

/// Bytes that are equal for equal recordings alone.
std::string fingerprint(const Recording& recording);

/// The types of the results, without their sizes. Operands that an op cannot take are an error.
SPARGO_COMPILER_API std::vector<Operand> resultTypes(const Recording& recording);

/// Of an op "compute" or "expression". Sizes that do not fit are an error.
SPARGO_COMPILER_API Shape resultShape(const RecordedOp& op, std::span<const Shape> shapes);

/// A function of this name in MLIR's text. Unless `location` is empty, it is that of every op, in
/// MLIR's spelling.
std::string print(const Recording& recording, const std::string& name, const std::string& location);
std::string print(const Operand& type);

}  // namespace spargo::frontend
