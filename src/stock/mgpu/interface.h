// The C functions that MLIR 22's gpu-to-llvm calls (docs/drop-in-runtime.md). A failure prints the
// call and its cause, and ends the process with status 1.
//
// Value and compute types are cudaDataType codes, index types cusparseIndexType_t codes, and modes
// 0 for none, 1 for the transpose and 2 for the conjugate transpose.
#pragma once

#include <cstddef>
#include <cstdint>

#pragma GCC visibility push(default)
extern "C" {

void mgpuSetDefaultDevice(int32_t index);
void mgpuCreateSparseEnv();
void mgpuDestroySparseEnv();
void mgpuCreateSparseLtEnv();
void mgpuDestroySparseLtEnv();

void* mgpuStreamCreate();
void mgpuStreamDestroy(void* stream);
void mgpuStreamSynchronize(void* stream);
void mgpuStreamWaitEvent(void* stream, void* event);
void* mgpuEventCreate();
void mgpuEventDestroy(void* event);
void mgpuEventSynchronize(void* event);
void mgpuEventRecord(void* event, void* stream);

void* mgpuModuleLoad(const void* image, size_t bytes);
void* mgpuModuleLoadJIT(const char* ptx, int32_t optimisation);
void mgpuModuleUnload(void* module);
void* mgpuModuleGetFunction(void* module, const char* name);
void mgpuLaunchKernel(void* kernel, int64_t gridX, int64_t gridY, int64_t gridZ, int64_t blockX,
                      int64_t blockY, int64_t blockZ, int32_t sharedBytes, void* stream,
                      void** parameters, void** extra, size_t parameterCount);

void* mgpuMemAlloc(uint64_t bytes, void* stream, uint8_t hostShared);
void mgpuMemFree(void* memory, void* stream);
void mgpuMemcpy(void* to, const void* from, size_t bytes, void* stream);
void mgpuMemset16(void* to, uint16_t value, size_t count, void* stream);
void mgpuMemset32(void* to, uint32_t value, size_t count, void* stream);
void mgpuMemHostRegister(void* memory, uint64_t bytes);
void mgpuMemHostUnregister(void* memory);
void mgpuMemHostRegisterMemRef(int64_t rank, const void* descriptor, int64_t elementBytes);
void mgpuMemHostUnregisterMemRef(int64_t rank, const void* descriptor, int64_t elementBytes);

void* mgpuCreateDnVec(int64_t size, void* values, int32_t type, void* stream);
void* mgpuCreateDnMat(int64_t rows, int64_t columns, void* values, int32_t type, void* stream);
void mgpuDestroyDnVec(void* vector, void* stream);
void mgpuDestroyDnMat(void* matrix, void* stream);

void* mgpuCreateCoo(int64_t rows, int64_t columns, int64_t entries, void* rowIndices,
                    void* columnIndices, void* values, int32_t indexType, int32_t type,
                    void* stream);
void* mgpuCreateCooAoS(int64_t rows, int64_t columns, int64_t entries, void* indices, void* values,
                       int32_t indexType, int32_t type, void* stream);
void* mgpuCreateCsr(int64_t rows, int64_t columns, int64_t entries, void* positions, void* indices,
                    void* values, int32_t positionType, int32_t indexType, int32_t type,
                    void* stream);
void* mgpuCreateCsc(int64_t rows, int64_t columns, int64_t entries, void* positions, void* indices,
                    void* values, int32_t positionType, int32_t indexType, int32_t type,
                    void* stream);
void* mgpuCreateBsr(int64_t blockRows, int64_t blockColumns, int64_t blocks, int64_t blockHeight,
                    int64_t blockWidth, void* positions, void* indices, void* values,
                    int32_t positionType, int32_t indexType, int32_t type, void* stream);
void mgpuDestroySpMat(void* matrix, void* stream);
void mgpuSpMatGetSize(void* matrix, int64_t* rows, int64_t* columns, int64_t* entries,
                      void* stream);
void mgpuSetCsrPointers(void* matrix, void* positions, void* indices, void* values, void* stream);

int64_t mgpuSpMVBufferSize(int32_t modeA, void* a, void* x, void* y, int32_t computeType,
                           void* stream);
void mgpuSpMV(int32_t modeA, void* a, void* x, void* y, int32_t computeType, void* workspace,
              void* stream);
int64_t mgpuSpMMBufferSize(int32_t modeA, int32_t modeB, void* a, void* b, void* c,
                           int32_t computeType, void* stream);
void mgpuSpMM(int32_t modeA, int32_t modeB, void* a, void* b, void* c, int32_t computeType,
              void* workspace, void* stream);
int64_t mgpuSDDMMBufferSize(int32_t modeA, int32_t modeB, void* a, void* b, void* c,
                            int32_t computeType, void* stream);
void mgpuSDDMM(int32_t modeA, int32_t modeB, void* a, void* b, void* c, int32_t computeType,
               void* workspace, void* stream);

void* mgpuSpGEMMCreateDescr(void* stream);
void mgpuSpGEMMDestroyDescr(void* descriptor, void* stream);
int64_t mgpuSpGEMMWorkEstimation(void* descriptor, int32_t modeA, int32_t modeB, void* a, void* b,
                                 void* c, int32_t computeType, int64_t bytes, void* workspace,
                                 void* stream);
int64_t mgpuSpGEMMCompute(void* descriptor, int32_t modeA, int32_t modeB, void* a, void* b, void* c,
                          int32_t computeType, int64_t bytes, void* workspace, void* stream);
void mgpuSpGEMMCopy(void* descriptor, int32_t modeA, int32_t modeB, void* a, void* b, void* c,
                    int32_t computeType, void* stream);

// The handles of the 2:4 product live in the caller's `storage`, of which MLIR gives 11 KB or more.
void mgpuCreateCuSparseLtDnMat(void* storage, int64_t rows, int64_t columns, void* values,
                               int32_t type, void* stream);
void mgpuCusparseLtCreate2To4SpMat(void* storage, int64_t rows, int64_t columns, void* values,
                                   int32_t type, void* stream);
void mgpuDestroyCuSparseLtDnMat(void* matrix, void* stream);
void mgpuDestroyCuSparseLtSpMat(void* matrix, void* stream);
/// Writes three sizes, and fixes the modes and the pruning for the products with `a` that follow.
void mgpuCuSparseLtSpMMBufferSize(int64_t* sizes, int32_t modeA, int32_t modeB, void* a, void* b,
                                  void* c, int32_t computeType, int32_t prune, void* stream);
void mgpuCuSparseLtSpMM(void* a, void* b, void* c, void* workspace, void* compressed, void* scratch,
                        void* stream);

}  // extern "C"
#pragma GCC visibility pop
