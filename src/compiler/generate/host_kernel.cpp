// Kernels for the CPU. The runtime deals ranges out to threads; here they become loops that LLVM
// can vectorise.

#include "compiler/generate/kernels.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

/// How many neighbouring points a reduction carries through its items together.
constexpr int64_t kTilePoints = 256;

class HostKernel {
public:
  HostKernel(const Operands& operands, Phase phase, Value tile)
      : operands_(operands),
        emitter_(operands.emitter),
        computation_(operands, phase),
        tile_(tile) {}

  void emitMap(Int begin, Int end, Int slot) {
    const Values totals =
        forEachPlace({}, operands_.pointLoops(), begin, end, computation_.running().identities(),
                     [&](const Place& place, const Values& running) {
                       const Evaluated results = computation_.evaluate(place, running);
                       computation_.storePoint(place, results);
                       return results.running;
                     });
    computation_.running().storePartials(slot, totals);
  }

  void emitFoldOfTotals(Int begin, Int end) {
    computation_.storeTotals(count(
        begin, end, computation_.running().identities(), [&](Int slot, const Values& running) {
          return computation_.running().combine(
              running, computation_.running().loadPartials(slot, Emitter::Load::Plain));
        }));
  }

  void emitReduction(Int begin, Int end) {
    const bool onePoint = operands_.pointLoops().empty();
    const Int points = onePoint ? emitter_.constant(1) : operands_.word(kSpargoPointsWord);
    count(begin / points, (end + points + -1) / points, {}, [&](Int number, const Values&) {
      const Piece piece = computation_.piece(number);
      const Int before = number * points;
      const Int first = begin - min(begin, before);
      const Int last = min(end - before, points);
      if (operands_.schedule.itemsAdjoin)
        reducePointByPoint(piece, first, last);
      else
        reduceInTiles(piece, first, last);
      return Values();
    });
  }

private:
  using PlaceAt = function_ref<Place(Int)>;

  Values count(Int begin, Int end, const Values& carried, function_ref<Values(Int, Values)> body) {
    return emitter_.loop(begin, end, emitter_.constant(1), carried, body);
  }

  /// Cuts the indices from `begin` to `end` within `loops` into runs of at most `longest`, along
  /// which a place follows from the first without a division.
  Values forEachRun(const Place& outer, const Loops& loops, Int begin, Int end, Int longest,
                    Values carried, function_ref<Values(Int, Int, PlaceAt, Values)> body) {
    carried.push_back(begin);
    const auto isUnfinished = [&](Values state) { return less(emitter_.toInt(state.back()), end); };
    carried = emitter_.loopWhile(carried, isUnfinished, [&](Values state) {
      const Int first = emitter_.toInt(state.pop_back_val());
      const Place start = operands_.locate(outer, loops, first);
      const bool flat = operands_.isFlat(loops);
      Int length = min(end - first, longest);
      if (!flat)
        length = min(length, operands_.size(loops.back()) - start.coordinates[loops.back()]);
      const auto placeAt = [&](Int step) {
        return flat ? operands_.locate(outer, loops, first + step) : operands_.advance(start, step);
      };
      state = body(first, length, placeAt, state);
      state.push_back(first + length);
      return state;
    });
    carried.pop_back();
    return carried;
  }

  Values forEachPlace(const Place& outer, const Loops& loops, Int begin, Int end,
                      const Values& carried,
                      function_ref<Values(const Place&, const Values&)> body) {
    return forEachRun(outer, loops, begin, end, end, carried,
                      [&](Int, Int length, PlaceAt placeAt, const Values& before) {
                        return emitter_.independentLoop(
                            length, before,
                            [&](Int step, const Values& now) { return body(placeAt(step), now); });
                      });
  }

  void reducePointByPoint(const Piece& piece, Int first, Int last) {
    count(first, last, {}, [&](Int number, const Values&) {
      const Place point =
          operands_.locate(computation_.groupPlace(piece), operands_.pointLoops(), number);
      const Loops itemLoops = computation_.denseItemLoops();
      Values running = computation_.start(point);
      if (itemLoops.empty())
        running = count(piece.begin, piece.end, running, [&](Int item, const Values& now) {
          return computation_.step(point, number, item, now);
        });
      else
        running = forEachPlace(point, itemLoops, piece.begin, piece.end, running,
                               [&](const Place& item, const Values& now) {
                                 return computation_.evaluate(item, now).running;
                               });
      computation_.complete(piece, point, number, running);
      return Values();
    });
  }

  /// With the items outside and the points inside, so that memory is read in order.
  void reduceInTiles(const Piece& piece, Int first, Int last) {
    const auto reduceTile = [&](Int firstPoint, Int length, PlaceAt placeAt, const Values&) {
      const auto eachPoint = [&](function_ref<void(Int)> body) {
        emitter_.independentLoop(length, {},
                                 [&](Int step, const Values&) { return body(step), Values(); });
      };
      eachPoint([&](Int step) { storeInTile(step, computation_.start(placeAt(step))); });
      count(piece.begin, piece.end, {}, [&](Int item, const Values&) {
        eachPoint([&](Int step) {
          storeInTile(
              step, computation_.step(placeAt(step), firstPoint + step, item, loadFromTile(step)));
        });
        return Values();
      });
      eachPoint([&](Int step) {
        computation_.complete(piece, placeAt(step), firstPoint + step, loadFromTile(step));
      });
      return Values();
    };
    forEachRun(computation_.groupPlace(piece), operands_.pointLoops(), first, last,
               emitter_.constant(kTilePoints), {}, reduceTile);
  }

  Value tileOf(int64_t result) {
    return emitter_.offsetBy(tile_, emitter_.constant(result * kTilePoints * kSpargoPartialBytes));
  }

  void storeInTile(Int step, const Values& running) {
    for (auto [result, value] : llvm::enumerate(running))
      emitter_.store(value, tileOf(result), step);
  }

  Values loadFromTile(Int step) {
    Values running;
    for (auto [number, type] : llvm::enumerate(computation_.running().types()))
      running.push_back(emitter_.load(type, tileOf(number), step));
    return running;
  }

  const Operands& operands_;
  Emitter& emitter_;
  Computation computation_;
  Value tile_;
};

}  // namespace

void buildHostKernel(OpBuilder& builder, StringRef name, const Schedule& schedule,
                     const Layout& layout, Phase phase) {
  Emitter emitter(schedule.op->getLoc(), builder);
  const Type pointer = LLVM::LLVMPointerType::get(emitter.getContext());
  const Type i64 = emitter.getI64Type();
  const auto type = LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(emitter.getContext()),
                                                {pointer, i64, i64, i64});
  auto function = LLVM::LLVMFuncOp::create(emitter, name, type, LLVM::Linkage::Internal);
  emitter.setInsertionPointToStart(function.addEntryBlock(emitter));

  const int64_t tileBytes = layout.recipe.accumulators * kTilePoints * kSpargoPartialBytes;
  const Value tile = LLVM::AllocaOp::create(emitter, pointer, emitter.getI8Type(),
                                            emitter.constant(tileBytes), /*alignment=*/64);
  const auto words = llvm::map_to_vector(llvm::seq(layout.recipe.wordCount), [&](int number) {
    return emitter.toInt(emitter.load(i64, function.getArgument(0), emitter.constant(number)));
  });
  const auto parameter = [&](unsigned number) {
    return emitter.toInt(function.getArgument(number));
  };
  emitKernelBody(emitter, schedule, layout, words, 0, [&](const Operands& operands) {
    HostKernel kernel(operands, phase, tile);
    if (schedule.reduces)
      kernel.emitReduction(parameter(1), parameter(2));
    else if (phase == Phase::Work)
      kernel.emitMap(parameter(1), parameter(2), parameter(3));
    else
      kernel.emitFoldOfTotals(parameter(1), parameter(2));
  });
}

}  // namespace spargo::compiler
