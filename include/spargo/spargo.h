// Spargo's public C API: contexts, tensors and calls of compiled functions (docs/c-api.md).
// It is in libspargo_runtime. spargo/compiler.h adds the compiler, and spargo/spargo.hpp wraps
// both.
//
// A function that fails returns a status other than kSpargoOk, and leaves its results untouched.
// Each handle that a function gives out is the caller's to destroy; destroying null does nothing.
#ifndef SPARGO_SPARGO_H
#define SPARGO_SPARGO_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef enum {
  kSpargoOk,
  kSpargoInvalidInput,
  kSpargoUnsupported,
  kSpargoUnavailable,  ///< A device or library that is not on this machine.
  kSpargoOutOfMemory,
  kSpargoDeviceFailed,
  kSpargoInternalError,
  kSpargoInterrupted,
  kSpargoFileFailed,   ///< The system could not open, read or write a file.
  kSpargoUnfitMatrix,  ///< A matrix is singular or not definite, or its iteration did not converge.
  kSpargoOutOfRange,   ///< An index lies outside its dimension.
} SpargoStatus;

/// The message of this thread's last failure, valid until its next one.
const char* spargoLastError(void);
/// The system's errno for that failure, if it was kSpargoFileFailed.
int spargoLastErrno(void);

// Contexts.

/// A device, a stream on it and options. For one thread at a time.
typedef struct SpargoContext SpargoContext;

/// `device` is "cpu", "checked", "cuda:N", "cuda" for the thread's current GPU, or "auto": that
/// GPU if Spargo can use it, else the first that it can, else the CPU. `stream` is a cudaStream_t,
/// or null for the default one. Only calls that are given the context use it.
SpargoStatus spargoContextCreate(const char* device, void* stream, SpargoContext** context);
void spargoContextDestroy(SpargoContext* context);
/// The N of "cuda:N" that "cuda" now stands for on this thread.
int32_t spargoCurrentGpu(void);
/// "cpu", "checked" or "cuda:N".
const char* spargoContextDevice(const SpargoContext* context);
/// Later work runs on this stream, after the context's earlier work, and keeps its plans. The
/// stream before it may have been destroyed.
SpargoStatus spargoContextSetStream(SpargoContext* context, void* stream);
/// "kernels", "transfer", "deterministic" (true, false) or "memory-limit" (bytes), as in spargo
/// run.
SpargoStatus spargoContextSetOption(SpargoContext* context, const char* name, const char* value);
/// A call asks `shouldStop(user)` between ops, and ends with kSpargoInterrupted unless that is 0.
SpargoStatus spargoContextSetInterrupt(SpargoContext* context, int (*shouldStop)(void*),
                                       void* user);
/// Waits for the context's work. A kernel's fault may show only here.
SpargoStatus spargoContextSynchronize(SpargoContext* context);
/// Waits too, drops the context's plans, and gives the system the memory that no tensor uses.
SpargoStatus spargoContextReleaseMemory(SpargoContext* context);
/// Ties something of the caller's to the graph that the context's stream is capturing. Once that
/// is destroyed, a later call of Spargo on any thread runs `release(user)`, which must not call
/// Spargo. Without a capture, or on a failure, it runs at once.
SpargoStatus spargoContextKeepForGraph(SpargoContext* context, void (*release)(void* user),
                                       void* user);

typedef struct {
  int64_t uploads, uploadBytes, downloads, downloadBytes, launches, deviceBytes, peakDeviceBytes;
} SpargoStats;
SpargoStatus spargoContextStats(const SpargoContext* context, SpargoStats* stats);

// Tensors.

/// Its contents never change, unless it borrows them or is given up to a call. Any context may use
/// it, from any thread.
typedef struct SpargoTensor SpargoTensor;

/// A bool takes a byte. C32 is a pair of F32, and C64 of F64. MLIR's integers have no sign, so an
/// `i8` parameter takes the bits of an I8 or a U8.
typedef enum {
  kSpargoBool,
  kSpargoI8,
  kSpargoI16,
  kSpargoI32,
  kSpargoI64,
  kSpargoF16,
  kSpargoBF16,
  kSpargoF32,
  kSpargoF64,
  kSpargoC32,
  kSpargoC64,
  kSpargoU8,
  kSpargoU16,
  kSpargoU32,
  kSpargoU64,
} SpargoElement;

typedef struct {
  SpargoElement element;
  int32_t rank;
  int64_t shape[16];  ///< In a function's signature, -1 is any size.
  /// "dense", which is row-major; "csr", "csc", "dcsr", "coo", "csf", "bsr:RxC" or "2:4". Indices
  /// have 32 bits, or those after a slash: "csr/64". Spargo also reports "other" for an encoding
  /// that has no name, and "number" for a function's parameter or result that is no tensor.
  char format[64];
} SpargoTensorType;

typedef enum { kSpargoHost, kSpargoDevice } SpargoMemory;

/// An array of the caller's. On the device, it is read and written in the context's stream order.
typedef struct {
  void* data;
  int64_t count;  ///< Of items, not bytes.
  SpargoMemory memory;
} SpargoSpan;

/// What becomes of an array of values. Indices are always copied.
typedef enum {
  kSpargoCopy,
  /// Each call reads the array as it then is. It must outlive the work of those calls.
  kSpargoBorrow,
  /// The same, but a call may overwrite it with a result, which it must then outlive too.
  kSpargoBorrowWritable,
} SpargoSharing;

/// `arrays` has the positions and coordinates of each level that has any, then the values. COO has
/// no positions. Indices are checked. Unless the values are borrowed, they may be in any order and
/// may repeat, and the values at one place are added.
SpargoStatus spargoTensorCreate(SpargoContext* context, const SpargoTensorType* type,
                                const SpargoSpan* arrays, int32_t arrayCount, SpargoSharing sharing,
                                SpargoTensor** tensor);
/// A tensor with other values, which shares the first one's pattern and plans.
SpargoStatus spargoTensorWithValues(SpargoContext* context, const SpargoTensor* tensor,
                                    SpargoElement element, const SpargoSpan* values,
                                    SpargoSharing sharing, SpargoTensor** result);
void spargoTensorDestroy(SpargoTensor* tensor);

SpargoStatus spargoTensorType(const SpargoTensor* tensor, SpargoTensorType* type);
/// How many arrays the tensor has, in the order of spargoTensorCreate.
int32_t spargoTensorArrayCount(const SpargoTensor* tensor);
SpargoStatus spargoTensorArrayLength(const SpargoTensor* tensor, int32_t array, int64_t* count);
/// Copies one of those arrays, unless it lies there already. A copy to the host is waited for.
SpargoStatus spargoTensorCopyOut(SpargoContext* context, const SpargoTensor* tensor, int32_t array,
                                 const SpargoSpan* to);
/// Gives the address of the values, valid while the tensor lives. The caller may write there, as
/// the tensor borrows that memory from now on. No other thread may be using the tensor.
SpargoStatus spargoTensorExpose(SpargoContext* context, SpargoTensor* tensor, SpargoMemory memory,
                                void** data);
/// Whether a captured graph depends on the tensor's values as they are: a live graph has made or
/// read it, or the context's stream is capturing one that did not make it. A library that offers
/// updates refuses them then, as no replay would follow them. `context` may be null, which is
/// faster.
SpargoStatus spargoTensorIsFixed(SpargoContext* context, const SpargoTensor* tensor, int* isFixed);

/// The same tensor in a format of SpargoTensorType. The result borrows nothing.
SpargoStatus spargoTensorConvert(SpargoContext* context, const SpargoTensor* tensor,
                                 const char* format, SpargoTensor** result);
/// Keeps the two largest magnitudes of each four along a matrix's rows, in the format "2:4".
/// Not for unsigned integers.
SpargoStatus spargoTensorPrune24(SpargoContext* context, const SpargoTensor* matrix,
                                 SpargoTensor** result);

/// Files are as in docs/files.md.
SpargoStatus spargoTensorRead(const char* path, SpargoTensor** tensor);
/// For text that does not say what it is. `kind` is "auto", "matrix-market", "frostt", "edges",
/// "unweighted-edges" or "rutherford-boeing". Indices count from `base`: "auto", "0", "1" or
/// "each".
SpargoStatus spargoTensorReadAs(const char* path, const char* kind, const char* base,
                                SpargoTensor** tensor);
SpargoStatus spargoTensorWrite(SpargoContext* context, const SpargoTensor* tensor,
                               const char* path);

// Functions.

/// Compiled code, which any number of threads may call at once.
typedef struct SpargoFunction SpargoFunction;

void spargoFunctionDestroy(SpargoFunction* function);
const char* spargoFunctionName(const SpargoFunction* function);
int32_t spargoFunctionParameterCount(const SpargoFunction* function);
int32_t spargoFunctionResultCount(const SpargoFunction* function);
SpargoStatus spargoFunctionParameter(const SpargoFunction* function, int32_t number,
                                     SpargoTensorType* type);

/// Numbers come and go as tensors of rank 0, and an argument in another format is converted. The
/// work may still be under way on the stream when this returns, but host arrays have been read.
SpargoStatus spargoFunctionCall(SpargoContext* context, const SpargoFunction* function,
                                const SpargoTensor* const* arguments, int32_t argumentCount,
                                SpargoTensor** results, int32_t resultCount);
/// The same, but gives up each argument whose flag in `givenUp` is not 0: the call may overwrite
/// its values with a result, unless another tensor shares them. Such an argument is still the
/// caller's to destroy. After a failure it has what the call had written by then.
SpargoStatus spargoFunctionCallInPlace(SpargoContext* context, const SpargoFunction* function,
                                       const SpargoTensor* const* arguments, const uint8_t* givenUp,
                                       int32_t argumentCount, SpargoTensor** results,
                                       int32_t resultCount);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
