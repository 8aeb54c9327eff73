// Kernels for the GPU. None adds by atomics, so results have the same bits on every run.

#include "compiler/generate/kernels.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

constexpr unsigned kGlobalMemory = 1, kSharedMemory = 3;
constexpr int kBlockWarps = kSpargoBlockThreads / kSpargoWarpLanes;

bool overlapsLoads(const Layout& layout) { return layout.recipe.pointsPerThread > 1; }

/// Whether a reduction has a loop for long runs of items, with many more loads in flight.
bool takesItemsInBulk(const Schedule& schedule, const Layout& layout, Phase phase) {
  return schedule.reduces && !schedule.driverGivesItems && phase == Phase::Work &&
         overlapsLoads(layout);
}

class GpuKernel {
public:
  GpuKernel(const Operands& operands, Phase phase, LLVM::GlobalOp shared)
      : operands_(operands),
        emitter_(operands.emitter),
        computation_(operands, phase),
        phase_(phase),
        shared_(shared),
        thread_(readRegister("tid.x")),
        block_(readRegister("ctaid.x")),
        blocks_(readRegister("nctaid.x")) {}

  void emitMap() {
    const int64_t tile = operands_.layout.recipe.pointsPerThread * kSpargoBlockThreads;
    const Values totals =
        emitter_.loop(block_ * tile, operands_.word(kSpargoPointsWord), blocks_ * tile,
                      computation_.running().identities(),
                      [&](Int first, const Values& running) { return mapTile(first, running); });
    if (!totals.empty())
      addUpAcrossBlocks(totals);
  }

  /// A team of lanes takes each task: the items of one piece, for one point.
  void emitReduction() {
    const Int laneBits = operands_.word(kSpargoLaneBitsWord);
    const Int lanes = emitBinary<arith::ShLIOp>(emitter_.constant(1), laneBits);
    const Int lane = emitBinary<arith::AndIOp>(thread_, lanes + -1);
    const Int team = emitBinary<arith::ShRUIOp>(block_ * kSpargoBlockThreads + thread_, laneBits);
    const Int tasks = operands_.word(kSpargoTasksWord);
    // Spare teams repeat the last task, as every lane of a warp must reach the shuffles.
    const Int task = min(team, tasks + -1);

    const Loops pointLoops = operands_.pointLoops();
    const Int points =
        pointLoops.empty() ? emitter_.constant(1) : operands_.word(kSpargoPointsWord);
    const Int pieceNumber = task / points;
    const Int pointNumber = task - pieceNumber * points;
    const Piece piece = computation_.piece(pieceNumber);
    const Place point = operands_.locate(computation_.groupPlace(piece), pointLoops, pointNumber);

    const auto step = [&](Int item, const Values& now) {
      return computation_.step(point, pointNumber, item, now);
    };
    Values running = computation_.start(point);
    Int next = piece.begin + lane;
    if (takesItemsInBulk(operands_.schedule, operands_.layout, phase_))
      next = takeBulk(next, piece.end, lanes, running, step);
    running = takeItems(next, piece.end, lanes, running, step);
    if (!operands_.schedule.serial)
      running = combineLanes(running, lanes);
    const Value writes = arith::AndIOp::create(emitter_, less(team, tasks), isZero(lane));
    emitter_.when(writes, [&] { computation_.complete(piece, point, pointNumber, running); });
  }

private:
  Value intrinsic(const Twine& name, Type result, ValueRange arguments) {
    const StringAttr callee = emitter_.getStringAttr("llvm.nvvm." + name);
    if (!result)
      return LLVM::CallIntrinsicOp::create(emitter_, callee, arguments), Value();
    return LLVM::CallIntrinsicOp::create(emitter_, result, callee, arguments).getResult(0);
  }

  Int readRegister(StringRef name) {
    return emitter_.toInt(intrinsic("read.ptx.sreg." + name, emitter_.getI32Type(), {}));
  }

  Value i32(Int number) { return emitter_.fromWords(emitter_.getI32Type(), number); }
  Value isZero(Int number) { return equal(number, emitter_.constant(0)); }
  void barrier() { intrinsic("barrier.cta.sync.aligned.all", {}, i32(emitter_.constant(0))); }

  Values selectEach(Value condition, const Values& ifTrue, const Values& ifFalse) {
    Values selected;
    for (auto [first, second] : llvm::zip(ifTrue, ifFalse))
      selected.push_back(emitter_.select(condition, first, second));
    return selected;
  }

  /// Computes all of the points before it stores any. A result may overwrite an input, so the
  /// compiler could not move a load ahead of a store by itself.
  Values mapPoints(Int first, int count, Values running) {
    // A division branches, so all come before the first load.
    SmallVector<std::pair<Place, Evaluated>, 0> computed(count);
    for (int copy = 0; copy < count; ++copy)
      computed[copy].first =
          operands_.locate({}, operands_.pointLoops(), first + copy * kSpargoBlockThreads);
    for (auto& [place, results] : computed) {
      results = computation_.evaluate(place, running);
      running = results.running;
    }
    for (const auto& [place, results] : computed)
      computation_.storePoint(place, results);
    return running;
  }

  Values mapTile(Int first, const Values& running) {
    const int count = operands_.layout.recipe.pointsPerThread;
    const Int points = operands_.word(kSpargoPointsWord);
    const Int own = first + thread_;
    if (count == 1)
      return emitter_.branch(
          less(own, points), [&] { return mapPoints(own, 1, running); }, [&] { return running; });
    const auto oneByOne = [&] {
      return emitter_.loop(own, points, emitter_.constant(kSpargoBlockThreads), running,
                           [&](Int point, const Values& now) { return mapPoints(point, 1, now); });
    };
    return emitter_.branch(less(points, first + count * kSpargoBlockThreads), oneByOne,
                           [&] { return mapPoints(own, count, running); });
  }

  /// Takes items for as long as a whole trip's are left. Returns the first that it did not take.
  Int takeBulk(Int begin, Int end, Int stride, Values& running,
               function_ref<Values(Int, const Values&)> step) {
    const int copies = std::min(kSpargoItemsInFlight * operands_.layout.recipe.pointsPerThread, 16);
    const auto hasWholeTrip = [&](Values state) {
      return less(emitter_.toInt(state.back()) + stride * (copies - 1), end);
    };
    running.push_back(begin);
    running = emitter_.loopWhile(running, hasWholeTrip, [&](Values state) {
      const Int first = emitter_.toInt(state.pop_back_val());
      for (int copy = 0; copy < copies; ++copy)
        state = step(first + stride * copy, state);
      state.push_back(first + stride * copies);
      return state;
    });
    return emitter_.toInt(running.pop_back_val());
  }

  /// Several items a trip, with no branch between them, so that their loads overlap.
  Values takeItems(Int begin, Int end, Int stride, const Values& start,
                   function_ref<Values(Int, const Values&)> step) {
    const int copies = overlapsLoads(operands_.layout) ? kSpargoItemsInFlight : 1;
    return emitter_.loop(begin, end, stride * copies, start, [&](Int first, Values running) {
      running = step(first, running);
      for (int copy = 1; copy < copies; ++copy) {
        const Int item = first + stride * copy;
        const Value exists = less(item, end);
        const Values next = step(emitter_.toInt(emitter_.select(exists, item, first)), running);
        running = selectEach(exists, next, running);
      }
      return running;
    });
  }

  Value valueOfPartner(Value value, Int laneMask) {
    const auto shuffle = [&](Int half) {
      const Value allLanes = i32(emitter_.constant(-1));
      const Value wholeWarp = i32(emitter_.constant(kSpargoWarpLanes - 1));
      return emitter_.toInt(intrinsic("shfl.sync.bfly.i32", emitter_.getI32Type(),
                                      {allLanes, i32(half), i32(laneMask), wholeWarp}));
    };
    Type part = value.getType();
    if (auto complexType = dyn_cast<ComplexType>(part))
      part = complexType.getElementType();
    constexpr int64_t kUpperHalf = int64_t{1} << 32;
    const bool isLong = part.isIndex() || part.getIntOrFloatBitWidth() > 32;
    const auto words = llvm::map_to_vector(emitter_.toWords(value), [&](Int word) {
      const Int lower = shuffle(word);
      return isLong ? shuffle(word / kUpperHalf) * kUpperHalf + lower : lower;
    });
    return emitter_.fromWords(value.getType(), words);
  }

  /// Leaves each run of `lanes` lanes, a power of two, with their combination.
  Values combineLanes(Values running, Int lanes) {
    running.push_back(lanes / 2);
    const auto hasPartner = [&](Values state) {
      return less(emitter_.constant(0), emitter_.toInt(state.back()));
    };
    running = emitter_.loopWhile(running, hasPartner, [&](Values state) {
      const Int mask = emitter_.toInt(state.pop_back_val());
      const Values partner =
          llvm::map_to_vector(state, [&](Value value) { return valueOfPartner(value, mask); });
      state = computation_.running().combine(state, partner);
      state.push_back(mask / 2);
      return state;
    });
    running.pop_back();
    return running;
  }

  /// Slot 0 is a flag; then come the warps' totals.
  Value sharedSlot(Int slot) {
    return emitter_.offsetBy(LLVM::AddressOfOp::create(emitter_, shared_),
                             slot * kSpargoPartialBytes);
  }

  /// Leaves thread 0 with the block's combination.
  Values combineThreads(Values running) {
    const Int zero = emitter_.constant(0);
    const Int warp = thread_ / kSpargoWarpLanes;
    const auto count = static_cast<int64_t>(running.size());
    running = combineLanes(running, emitter_.constant(kSpargoWarpLanes));
    emitter_.when(isZero(thread_ - warp * kSpargoWarpLanes), [&] {
      for (auto [number, value] : llvm::enumerate(running))
        emitter_.store(value, sharedSlot(warp * count + 1 + number), zero);
    });
    barrier();
    const Int ownWarp = emitBinary<arith::AndIOp>(thread_, emitter_.constant(kBlockWarps - 1));
    for (auto [number, value] : llvm::enumerate(running))
      value = emitter_.load(value.getType(), sharedSlot(ownWarp * count + 1 + number), zero);
    return combineLanes(running, emitter_.constant(kBlockWarps));
  }

  /// Each block leaves a partial result, and the last to do so combines them in their order.
  void addUpAcrossBlocks(const Values& running) {
    const Int zero = emitter_.constant(0);
    const Values ofBlock = combineThreads(running);
    emitter_.when(isZero(thread_), [&] {
      computation_.running().storePartials(block_, ofBlock);
      intrinsic("membar.gl", {}, {});
      // The counter wraps round to zero, ready for the next launch.
      const Value earlier = LLVM::AtomicRMWOp::create(
          emitter_, LLVM::AtomicBinOp::uinc_wrap, operands_.pointer(kSpargoCounterWord),
          i32(blocks_ + -1), LLVM::AtomicOrdering::monotonic);
      intrinsic("membar.gl", {}, {});
      emitter_.store(equal(emitter_.toInt(earlier), blocks_ + -1), sharedSlot(zero), zero);
    });
    barrier();
    emitter_.when(emitter_.load(emitter_.getI1Type(), sharedSlot(zero), zero), [&] {
      const Values ofGrid = combineThreads(
          takeItems(thread_, blocks_, emitter_.constant(kSpargoBlockThreads),
                    computation_.running().identities(), [&](Int block, const Values& now) {
                      return computation_.running().combine(
                          now, computation_.running().loadPartials(block, Emitter::Load::Fresh));
                    }));
      emitter_.when(isZero(thread_), [&] { computation_.storeTotals(ofGrid); });
    });
  }

  const Operands& operands_;
  Emitter& emitter_;
  Computation computation_;
  Phase phase_;
  LLVM::GlobalOp shared_;
  Int thread_, block_, blocks_;
};

}  // namespace

void buildGpuKernel(OpBuilder& builder, StringRef name, const Schedule& schedule,
                    const Layout& layout, Phase phase) {
  Emitter emitter(schedule.op->getLoc(), builder);
  LLVM::GlobalOp shared;
  if (!schedule.reduces && layout.recipe.accumulators > 0) {
    const int64_t bytes = (1 + kBlockWarps * layout.recipe.accumulators) * kSpargoPartialBytes;
    shared = LLVM::GlobalOp::create(emitter, LLVM::LLVMArrayType::get(emitter.getI8Type(), bytes),
                                    /*isConstant=*/false, LLVM::Linkage::Internal,
                                    (name + "_shared").str(), Attribute(), kSpargoPartialBytes,
                                    kSharedMemory);
  }
  const SmallVector<Type> parameters(layout.recipe.wordCount, emitter.getI64Type());
  auto function = LLVM::LLVMFuncOp::create(
      emitter, name,
      LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(emitter.getContext()), parameters));
  function->setAttr("nvvm.kernel", emitter.getUnitAttr());
  function->setAttr("nvvm.maxntid", emitter.getDenseI32ArrayAttr({kSpargoBlockThreads, 1, 1}));
  // Left to aim at full occupancy, the assembler saves registers by waiting for each load.
  if (takesItemsInBulk(schedule, layout, phase))
    function->setAttr("nvvm.minctasm", emitter.getI32IntegerAttr(4));
  emitter.setInsertionPointToStart(function.addEntryBlock(emitter));

  const auto words =
      llvm::map_to_vector(function.getArguments(), [&](Value word) { return emitter.toInt(word); });
  emitKernelBody(emitter, schedule, layout, words, kGlobalMemory, [&](const Operands& operands) {
    GpuKernel kernel(operands, phase, shared);
    if (schedule.reduces)
      kernel.emitReduction();
    else
      kernel.emitMap();
  });
}

}  // namespace spargo::compiler
