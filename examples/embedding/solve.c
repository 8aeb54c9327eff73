// Solves a system with a library that `spargo compile` wrote.
#include <stdio.h>

#include "solver.h"

int main(void) {
  int32_t rows[] = {0, 2, 4}, columns[] = {0, 1, 0, 1};
  double values[] = {4, 1, 1, 3}, right[] = {6, 7}, solution[2];
  const SpargoTensorType matrix = {kSpargoF64, 2, {2, 2}, "csr"};
  const SpargoTensorType vector = {kSpargoF64, 1, {2}, "dense"};
  const SpargoSpan arrays[] = {
      {rows, 3, kSpargoHost}, {columns, 4, kSpargoHost}, {values, 4, kSpargoHost}};
  const SpargoSpan in = {right, 2, kSpargoHost}, out = {solution, 2, kSpargoHost};

  SpargoContext* context = NULL;
  SpargoTensor *a = NULL, *b = NULL, *x = NULL;
  int32_t steps = 0;
  const int failed = spargoContextCreate("auto", NULL, &context) ||
                     spargoTensorCreate(context, &matrix, arrays, 3, kSpargoCopy, &a) ||
                     spargoTensorCreate(context, &vector, &in, 1, kSpargoBorrow, &b) ||
                     solver_conjugate_gradients(context, a, b, 1e-12, 100, &x, &steps) ||
                     spargoTensorCopyOut(context, x, 0, &out);
  if (failed)
    fprintf(stderr, "%s\n", spargoLastError());
  else
    printf("x = %g %g after %d steps\n", solution[0], solution[1], steps);
  spargoTensorDestroy(x);
  spargoTensorDestroy(b);
  spargoTensorDestroy(a);
  spargoContextDestroy(context);
  return failed;
}
