#include "runtime/abi/function.h"

#include <cstring>
#include <new>
#include <utility>

#include "io/file_error.h"
#include "runtime/abi/execution.h"
#include "runtime/kernels/loops.h"
#include "runtime/ops/structure/convert.h"
#include "support/abi_types.h"
#include "support/matrix_error.h"

namespace spargo::abi {
namespace {

/// Room for any parameter or result.
union Cell {
  SpargoHandle* handle;
  Complex<double> widestScalar;
};

Cell toCell(SpargoExecution& execution, Tensor argument, const SpargoType& type) {
  Cell cell{};
  if (type.isScalar) {
    std::memcpy(&cell, argument.values()->host(Access::Read), sizeOf(argument.type()));
    return cell;
  }
  if (const Format format = formatOf(type); argument.format() != format) {
    auto ghosts = argument.ghostPart();
    argument = convert(execution.context, argument, format);
    argument.setGhostPart(std::move(ghosts));
  }
  cell.handle = execution.box(std::move(argument));
  return cell;
}

Tensor fromCell(SpargoExecution& execution, const Cell& cell, const SpargoType& type) {
  if (!type.isScalar)
    return execution.take(cell.handle);
  return {elementOf(type), Shape{}, Buffer::copyOfHost(&cell, sizeOf(elementOf(type)))};
}

void call(SpargoEntry entry, SpargoExecution& execution, std::vector<Cell>& cells) {
  std::vector<void*> slots;
  slots.reserve(cells.size());
  for (Cell& cell : cells)
    slots.push_back(&cell);
  const auto located = [&](const Error& error) {
    return execution.location ? error.at(execution.location) : error;
  };
  try {
    entry(&execution, slots.data());
  } catch (const io::FileError& error) {
    throw io::FileError(error.number, located(error).what());
  } catch (const MatrixError& error) {
    throw MatrixError(located(error).what());
  } catch (const Error& error) {
    throw located(error);
  } catch (const std::bad_alloc&) {
    throw located({ErrorKind::OutOfMemory, "out of host memory"});
  }
}

void callOnGpu(SpargoEntry entry, SpargoExecution& execution, std::vector<Cell>& cells) {
  LoopKernels& loops = execution.context.device().kernels<LoopKernels>();
  // A signal's handler may call a program in the middle of another's loop.
  loops.leaveLoop(execution.context);
  try {
    call(entry, execution, cells);
  } catch (...) {
    loops.leaveLoop(execution.context);
    throw;
  }
}

}  // namespace

Function::Function(const SpargoCompiled& compiled)
    : name_(compiled.name),
      parameters_(parametersOf(compiled)),
      results_(resultsOf(compiled)),
      entry_(compiled.entry) {}

std::string Function::describe() const {
  std::string list;
  for (const SpargoSlot& parameter : parameters_)
    list += (list.empty() ? "" : ", ") + abi::describe(parameter.type);
  return name_ + "(" + list + ")";
}

void Function::checkArgumentCount(std::size_t count) const {
  if (count != parameters_.size())
    fail(ErrorKind::InvalidInput, describe(), " takes ", parameters_.size(),
         parameters_.size() == 1 ? " argument" : " arguments", ", but was given ", count);
}

std::vector<Tensor> Function::operator()(Context& context, std::vector<Tensor> arguments) const {
  checkArgumentCount(arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const SpargoType& type = parameters_[i].type;
    if (arguments[i].type() != elementOf(type) || !fits(arguments[i].shape(), type))
      fail(ErrorKind::InvalidInput, "argument ", i + 1, " of ", name_, " must be ",
           abi::describe(type), ", but is ", spargo::describe(arguments[i]));
  }

  context.device().activate();
  SpargoExecution execution(context);
  std::vector<Cell> cells(parameters_.size() + results_.size());
  for (std::size_t i = 0; i < arguments.size(); ++i)
    cells[i] = toCell(execution, std::move(arguments[i]), parameters_[i].type);
  (context.device().kind() == DeviceKind::Cuda ? callOnGpu : call)(entry_, execution, cells);

  std::vector<Tensor> results;
  results.reserve(results_.size());
  for (std::size_t i = 0; i < results_.size(); ++i)
    results.push_back(fromCell(execution, cells[parameters_.size() + i], results_[i].type));
  context.stats().abandonedBytes += execution.heldBytes();
  return results;
}

}  // namespace spargo::abi
