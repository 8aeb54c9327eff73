// The C interface between compiled programs and Spargo's runtime. Only compiled code calls it.
//
// A function that fails throws spargo::Error. That unwinds through the compiled frames to where the
// program was invoked, which releases whatever the program still held.
//
// A handle is a counted reference to a tensor. A parameter marked "consumed" gives up one
// reference, others are borrowed, and a returned handle carries one. Arrays are on the host.
#ifndef SPARGO_ABI_H
#define SPARGO_ABI_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// One call of a compiled function: its context, its live handles and its host memory.
typedef struct SpargoExecution SpargoExecution;
typedef struct SpargoHandle SpargoHandle;

// Types and signatures.

enum { kSpargoMaxRank = 16, kSpargoMaxLevels = 32, kSpargoAnySize = -1 };

/// The fields of spargo::Level (support/format.h).
typedef struct {
  int64_t blockSize;
  int32_t kind, dimension, part, stored;
  int16_t unique, ordered;
  int32_t interleaved;
} SpargoLevel;

typedef struct {
  int32_t element;  ///< A SpargoElement, which is unsigned only for a function's result.
  int32_t isScalar;
  int32_t rank;
  int32_t levelCount;  ///< 0 for a dense tensor.
  int32_t positionBytes, coordinateBytes;
  int64_t shape[kSpargoMaxRank];         ///< A size, or kSpargoAnySize.
  SpargoLevel levels[kSpargoMaxLevels];  ///< Unused ones may be missing from memory.
} SpargoType;

enum { kSpargoEnd, kSpargoParameter, kSpargoResult };

/// A signature is an array of these: the parameters, the results, and one whose role is kSpargoEnd.
typedef struct {
  int64_t role;
  SpargoType type;
  /// What the function's body says of each dimension of a parameter, or in [0] of an index
  /// parameter's value: a size, or a negative number that sizes which must be equal share.
  int64_t impliedSizes[kSpargoMaxRank];
} SpargoSlot;

/// A compiled function. Each item of `slots` points to a parameter, or to room for a result, in the
/// signature's order: a scalar, or a handle. The parameters' handles are consumed.
typedef void (*SpargoEntry)(SpargoExecution* execution, void* const* slots);

typedef struct {
  const char* name;
  const SpargoSlot* signature;
  SpargoEntry entry;
} SpargoCompiled;

// The execution.

/// Names the op of the calls that follow and its source location, for errors and profiles.
void spargoEnter(SpargoExecution* execution, const char* location, const char* operation);
/// Fails with the message, in which each "{}" stands for the next of the two numbers.
void spargoFail(SpargoExecution* execution, const char* message, int64_t first, int64_t second);
/// Sets a spargo::TransferMode for this call, unless the caller has chosen one.
void spargoPreferTransfer(SpargoExecution* execution, int32_t mode);
/// Host memory that lives until spargoFree or the end of the execution.
void* spargoAllocate(SpargoExecution* execution, int64_t bytes);
/// Ignores memory that spargoAllocate did not give, such as a view of a tensor.
void spargoFree(SpargoExecution* execution, void* memory);

// Tensors. `sizes` and `indices` have one item a dimension.

void spargoRetain(SpargoExecution* execution, SpargoHandle* tensor);
void spargoRelease(SpargoExecution* execution, SpargoHandle* consumed);
/// A dense tensor of undefined values, or a sparse one with no entries.
SpargoHandle* spargoEmpty(SpargoExecution* execution, const SpargoType* type, const int64_t* sizes);
/// A tensor of a static type from its elements in row-major order, or from one that all share.
SpargoHandle* spargoConstant(SpargoExecution* execution, const SpargoType* type, const void* values,
                             int32_t isSplat);
/// The same from `count` entries. `coordinates` has them entry by entry.
SpargoHandle* spargoSparseConstant(SpargoExecution* execution, const SpargoType* type,
                                   int64_t count, const int64_t* coordinates, const void* values);
int64_t spargoRank(SpargoExecution* execution, SpargoHandle* tensor);
int64_t spargoSize(SpargoExecution* execution, SpargoHandle* tensor, int64_t dimension);
int64_t spargoLevelSize(SpargoExecution* execution, SpargoHandle* tensor, int64_t level);
int64_t spargoEntryCount(SpargoExecution* execution, SpargoHandle* tensor);
/// Fails unless the tensor has the type's rank and static sizes.
void spargoCheckShape(SpargoExecution* execution, SpargoHandle* tensor, const SpargoType* type);
SpargoHandle* spargoReshape(SpargoExecution* execution, SpargoHandle* dense, int32_t rank,
                            const int64_t* sizes);
SpargoHandle* spargoReadFile(SpargoExecution* execution, const char* path, const SpargoType* type);
void spargoWriteFile(SpargoExecution* execution, const char* path, SpargoHandle* tensor);

// Storage, as host code sees it. A dense tensor has one array. A sparse one has those of MLIR's
// layout, in its order: positions and coordinates level by level, then the values.

typedef struct {
  void* data;
  int64_t count;
} SpargoArray;

enum {
  kSpargoViewWritable = 1,  ///< Of a sparse tensor, whose later uses then see what was written.
  kSpargoViewPinned = 2,    ///< Valid until the execution ends, not just while the handle lives.
};

void spargoView(SpargoExecution* execution, SpargoHandle* tensor, int32_t arrayNumber,
                int32_t flags, SpargoArray* view);
/// The same dense tensor, whose elements in `view` may be written until its next use.
SpargoHandle* spargoUpdate(SpargoExecution* execution, SpargoHandle* consumed, SpargoArray* view);
/// The sparse tensor with this entry set. A series of calls builds its arrays once, at the end.
SpargoHandle* spargoInsert(SpargoExecution* execution, SpargoHandle* consumed,
                           const int64_t* indices, const void* value);
/// A sparse tensor of a static type from dense tensors that hold its arrays, which are checked.
SpargoHandle* spargoAssemble(SpargoExecution* execution, const SpargoType* type,
                             SpargoHandle* const* arrays);

/// Returns a mark for spargoEndHostKernel, which frees what was allocated since and not adopted.
int64_t spargoBeginHostKernel(SpargoExecution* execution);
void spargoEndHostKernel(SpargoExecution* execution, int64_t mark);
/// Fills `arrays` with the tensor's contents, in memory like that of spargoAllocate.
void spargoUnpack(SpargoExecution* execution, SpargoHandle* consumed, SpargoArray* arrays);
/// A tensor that takes those arrays which the execution allocated, and copies the others.
/// `levelSizes` of a dense tensor are its sizes.
SpargoHandle* spargoAdopt(SpargoExecution* execution, const SpargoType* type,
                          const int64_t* levelSizes, const SpargoArray* arrays);

#ifdef __cplusplus
}
#endif

#endif
