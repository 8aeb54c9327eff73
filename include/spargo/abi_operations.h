// The part of the C interface (spargo/abi.h) that runs the operations in the runtime's table:
// products, conversions and all other ops that are defined as a Spargo_RuntimeOp.
#ifndef SPARGO_ABI_OPERATIONS_H
#define SPARGO_ABI_OPERATIONS_H

#include <stdint.h>

#include "spargo/abi.h"

#ifdef __cplusplus
extern "C" {
#endif

/// The kinds of field, with what a call holds for each of the field's values.
enum {
  kSpargoBorrowed,    ///< An operand: a slot with a handle.
  kSpargoConsumed,    ///< The same, but the call gives up its reference.
  kSpargoNumber,      ///< An operand: a word with its spargo::ElementType, a slot with its address.
  kSpargoInteger,     ///< An attribute: a word. A flag has one value if it is set, or else none.
  kSpargoReal,        ///< An attribute: a word with the bits of a double.
  kSpargoResultType,  ///< Of the next result: a word with a count of words, then a SpargoType.
  kSpargoInLoop,      ///< A word that says whether the op stands in a loop.
};

/// How many values a field takes.
enum { kSpargoOne, kSpargoOptional, kSpargoMany };

typedef struct {
  const char* name;  ///< That of the op's operand or attribute.
  int32_t kind, arity;
} SpargoField;

typedef struct {
  const char* name;  ///< The op's, without "spargo.".
  const SpargoField* fields;
  int32_t fieldCount;
  void (*run)(SpargoExecution* execution, const int64_t* words, void** slots);
} SpargoOperation;

/// Null if the table has none of this name. The compiler checks each op against its entry.
const SpargoOperation* spargoFindOperation(const char* name);

/// Where a program keeps an entry. It starts as null.
typedef const SpargoOperation* SpargoImport;

/// Fills an import, unless an earlier call has. An entry point does so for all that its program
/// uses.
void spargoImport(SpargoExecution* execution, SpargoImport* place, const char* name);

/// `words` has all that is constant: the number of results, and for each field in turn the number
/// of its values and their words. `slots` has the fields' slots, and then room for the results.
void spargoRun(SpargoExecution* execution, SpargoImport* place, const int64_t* words, void** slots);

#ifdef __cplusplus
}
#endif

#endif
