// The part of the C interface (spargo/abi.h) that runs generated kernels.
//
// A kernel visits *points*, which are elements of its results. A map computes each point by itself
// and may add them all up into *totals*, results of rank 0. A reduction combines each point's
// *items*; those are cut into *pieces*, whose partial results a second kernel folds.
// One sparse input may be the *driver*, whose entries are then the points or the items. Other
// sparse inputs are looked up by coordinate.
#ifndef SPARGO_ABI_KERNELS_H
#define SPARGO_ABI_KERNELS_H

#include <stdint.h>

#include "spargo/abi.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
  kSpargoMaxKernelTensors = 24,
  kSpargoBlockThreads = 256,
  kSpargoWarpLanes = 32,
  kSpargoItemsInFlight = 4,   ///< For a lane. With fewer it would wait on the memory's latency.
  kSpargoIterationBits = 62,  ///< A larger count of points or items is given as -1.
  kSpargoPartialBytes = 16,   ///< Room for one partial result of any type.
};

typedef struct {
  int32_t readsValues;
  int32_t coordinateMask;  ///< Of a sparse input: the dimensions whose coordinates are read.
  int32_t followsDriver;   ///< Of a sparse input: it is indexed just as the driver is.
} SpargoKernelInput;

typedef struct {
  int32_t element;                   ///< A spargo::ElementType.
  int32_t rank;                      ///< -1 for a result over the driver's pattern.
  int32_t reusedInput;               ///< A consumed input whose buffer it may take, or -1.
  int32_t sizeWord[kSpargoMaxRank];  ///< Where each size stands among the kernel's words.
} SpargoKernelResult;

typedef struct {
  int32_t number;  ///< The PTX has the kernels work<number> and fold<number>.
  int32_t reduces;
  int32_t accumulators;  ///< Totals of a map, or results of a reduction.
  int32_t serial;        ///< A point's items must be taken in order.
  int32_t itemsAdjoin;   ///< Neighbouring items, not neighbouring points, are close in memory.
  int32_t pointsPerThread;
  int32_t driver;  ///< An input, or -1.
  int32_t driverGivesItems;
  int32_t groupCount, groupDimensions[kSpargoMaxRank];  ///< The driver's that index the points.
  int32_t inputCount, resultCount, wordCount;
  SpargoKernelInput inputs[kSpargoMaxKernelTensors];
  SpargoKernelResult results[kSpargoMaxKernelTensors];
} SpargoKernel;

/// A kernel's parameters are 64-bit words. These come first, then those of each input, then each
/// result's address, then the program's loop sizes and scalars.
enum {
  /// Points, or points a group. The program gives their dense part, and the runtime multiplies it
  /// by the entries of a driver that gives points.
  kSpargoPointsWord,
  kSpargoItemsWord,       ///< From the program: dense items a point, or an entry.
  kSpargoTasksWord,       ///< Pieces, or cut groups in the fold, times the points word.
  kSpargoLaneBitsWord,    ///< Two to this power of threads share a task.
  kSpargoPieceItemsWord,  ///< Dense items a piece.
  kSpargoPieceCountWord,  ///< Of dense items; or the partial results of the totals.
  kSpargoTableWord,       ///< The driver's pieces, or its cut groups in the fold; null for none.
  kSpargoPartialsWord,
  kSpargoCounterWord,  ///< A 32-bit zero, with which blocks find the last to finish.
  kSpargoHeaderWords
};

/// A dense input has the first of these words, then its sizes. A sparse one has all, then its
/// coordinates, dimension by dimension. A lookup over the driver's own entries has null positions.
enum {
  kSpargoValuesWord,
  kSpargoWideWord,
  kSpargoEntriesWord,
  kSpargoPositionsWord,
  kSpargoSparseWords
};

/// A row of a table, in the driver's index width. A piece has a group, a range of its entries, and
/// a slot for its partial results, or -1. A cut group has the range of its pieces' slots.
enum {
  kSpargoGroupField,
  kSpargoBeginField,
  kSpargoEndField,
  kSpargoSlotField,
  kSpargoTableFields
};

/// Runs the points or tasks from `begin` to `end`. Totals go to partial result `slot`.
typedef void (*SpargoHostKernel)(const int64_t* words, int64_t begin, int64_t end, int64_t slot);

/// A program may have been compiled for one kind of device alone, and then has nulls for the other.
typedef struct {
  /// Starts with a comment that holds a 16-digit hash of the rest: "// 0123456789abcdef".
  const char* ptx;
  SpargoHostKernel work, fold;
} SpargoKernelCode;

/// `tensors` has the inputs, then room for the results. The runtime fills in its share of `words`.
void spargoLaunch(SpargoExecution* execution, const SpargoKernel* kernel,
                  const SpargoKernelCode* code, SpargoHandle** tensors, int64_t* words);

#ifdef __cplusplus
}
#endif

#endif
