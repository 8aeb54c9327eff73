#include "compiler/generate/kernel_key.h"

#include "compiler/dialect/kernel_recipe.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

/// Types and attributes are unique within a context, so their addresses stand for them. Values are
/// numbered as they are met.
class KeyWriter {
public:
  void write(std::uintptr_t number) { key.push_back(number); }

  template <typename Unique>
  void writeAddress(Unique unique) {
    write(reinterpret_cast<std::uintptr_t>(unique.getAsOpaquePointer()));
  }

  void writeValue(Value value) {
    Attribute constant;
    if (matchPattern(value, m_Constant(&constant)))
      writeAddress(constant);
    write(numbers_.try_emplace(value, numbers_.size()).first->second);
    writeAddress(value.getType());
  }

  void writeValues(ValueRange values) {
    write(values.size());
    for (const Value value : values)
      writeValue(value);
  }

  void writeRegion(Region& region) {
    write(region.getBlocks().size());
    for (Block& block : region) {
      writeValues(block.getArguments());
      for (Operation& op : block) {
        writeAddress(op.getName());
        writeAddress(op.getAttrDictionary());
        writeValues(op.getOperands());
        writeValues(op.getResults());
        for (Region& inner : op.getRegions())
          writeRegion(inner);
      }
    }
  }

  KernelKey key;

private:
  DenseMap<Value, unsigned> numbers_;
};

}  // namespace

KernelKey kernelKeyOf(const Schedule& schedule, const Layout& layout) {
  linalg::GenericOp op = schedule.op;
  KeyWriter writer;
  for (const int32_t field : packRecipe(layout.recipe))
    writer.write(field);
  writer.writeAddress(op.getIndexingMaps());
  for (const Type type : op.getOperandTypes())
    writer.writeAddress(type);
  for (const Value input : layout.inputs)
    writer.writeAddress(input.getType());
  for (const Source& source : schedule.sources)
    writer.writeAddress(source.map);
  writer.write(schedule.countsAbsent ? 1 + schedule.countsAbsent->size() : 0);
  writer.writeValues(schedule.gathered);
  writer.writeValues(schedule.scalars);
  for (const Argument& argument : schedule.arguments) {
    writer.write(argument.source ? *argument.source + 1 : 0);
    writer.writeValues(argument.uniform ? ValueRange(argument.uniform) : ValueRange());
  }
  writer.writeRegion(op.getRegion());
  return std::move(writer.key);
}

}  // namespace spargo::compiler
