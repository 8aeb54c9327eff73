// The compiler's part of the public C API (docs/c-api.md). It is in libspargo_compiler.
#ifndef SPARGO_COMPILER_H
#define SPARGO_COMPILER_H

#include "spargo/spargo.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/// A program in MLIR's text.
typedef struct {
  const char* name;  ///< For diagnostics.
  const char* text;
  const char* entry;  ///< The function. If null or empty, `main` or the only public one.
} SpargoSource;

/// Compiles for the context's kind of device. Unless `cacheFolder` is null or empty, machine code
/// is looked for there first, and kept there if the folder can be written.
SpargoStatus spargoCompile(const SpargoContext* context, const SpargoSource* source,
                           const char* cacheFolder, SpargoFunction** function);

/// The program at a stage of `spargo compile --emit`, in a text for spargoTextDestroy.
SpargoStatus spargoEmit(const SpargoSource* source, const char* stage, char** text);
void spargoTextDestroy(char* text);

typedef struct {
  const char *location, *kind, *place, *reason;
} SpargoPlacement;

/// Hands each row of `spargo explain` to `visit`. A row is valid during that call alone.
SpargoStatus spargoExplain(const SpargoSource* source,
                           void (*visit)(void* user, const SpargoPlacement* row), void* user);

typedef struct {
  const char* name;
  SpargoTensorType type;
  /// Of a "number": it takes the width of what it meets, as a literal does.
  int32_t adapts;
} SpargoOperand;

/// Writes an index expression (docs/expressions.md) as an MLIR function of that name, in a text for
/// spargoTextDestroy. Its parameters are the operands, in order, and `result` receives its result's
/// type. A dense operand named like the result lends it its memory and its type. Unless
/// `location` is null or empty, it is the MLIR location of the ops, as in "\"solve.py\":12:1".
SpargoStatus spargoTranslate(const char* expression, const SpargoOperand* operands,
                             int32_t operandCount, const char* name, const char* location,
                             char** text, SpargoOperand* result);

/// How MLIR spells the type, with every size left open, in a text for spargoTextDestroy.
SpargoStatus spargoSpellType(const SpargoTensorType* type, char** text);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
