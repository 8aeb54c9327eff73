// cuSPARSE's SpSV and SpSM.

#include <utility>

#include "runtime/core/capture.h"
#include "runtime/cuda/cuda_device.h"
#include "runtime/cuda/products/vendor_call.h"
#include "runtime/cuda/solve/parts.h"

namespace spargo::cuda {
namespace {

constexpr cusparseOperation_t kAsItIs = CUSPARSE_OPERATION_NON_TRANSPOSE;

struct DestroyAnalysis {
  void operator()(cusparseSpSVDescr_t analysis) const noexcept {
    static_cast<void>(SPARGO_CUSPARSE_FUNCTION(cusparseSpSV_destroyDescr)(analysis));
  }
  void operator()(cusparseSpSMDescr_t analysis) const noexcept {
    static_cast<void>(SPARGO_CUSPARSE_FUNCTION(cusparseSpSM_destroyDescr)(analysis));
  }
};

/// What cuSPARSE knows of one triangle, for one count of right-hand sides.
class VendorSolve {
public:
  VendorSolve(Context& context, const SolveOperands& operands)
      : one_(operands.matrix.type, {}),
        matrix_(describeSparse(operands.matrix)),
        version_(operands.matrix.valuesVersion) {
    auto fill = operands.triangle.upper ? CUSPARSE_FILL_MODE_UPPER : CUSPARSE_FILL_MODE_LOWER;
    auto diagonal =
        operands.triangle.unitDiagonal ? CUSPARSE_DIAG_TYPE_UNIT : CUSPARSE_DIAG_TYPE_NON_UNIT;
    SPARGO_CUSPARSE(cusparseSpMatSetAttribute, matrix_.get(), CUSPARSE_SPMAT_FILL_MODE, &fill,
                    sizeof fill);
    SPARGO_CUSPARSE(cusparseSpMatSetAttribute, matrix_.get(), CUSPARSE_SPMAT_DIAG_TYPE, &diagonal,
                    sizeof diagonal);
    if (operands.columns == 1)
      analyseForOne(context, operands);
    else
      analyseForMany(context, operands);
  }

  void run(Context& context, const SolveOperands& operands) {
    const CsrOperand& matrix = operands.matrix;
    void* values = address<void>(matrix.values);
    SPARGO_CUSPARSE(cusparseCsrSetPointers, matrix_.get(), address<void>(matrix.positions),
                    address<void>(matrix.coordinates), values);
    const bool isStale = std::exchange(version_, std::nullopt) != matrix.valuesVersion;
    const CusparseHandle handle(context);
    if (forOne_) {
      if (isStale)
        SPARGO_CUSPARSE(cusparseSpSV_updateMatrix, handle, forOne_.get(), values,
                        CUSPARSE_SPSV_UPDATE_GENERAL);
      SPARGO_CUSPARSE(cusparseSpSV_solve, handle, kAsItIs, one_.alpha, matrix_.get(),
                      vector(operands, operands.rhs).get(), vector(operands, operands.x).get(),
                      one_.computeType, CUSPARSE_SPSV_ALG_DEFAULT, forOne_.get());
    } else {
      if (isStale)
        SPARGO_CUSPARSE(cusparseSpSM_updateMatrix, handle, forMany_.get(), values,
                        CUSPARSE_SPSM_UPDATE_GENERAL);
      SPARGO_CUSPARSE(cusparseSpSM_solve, handle, kAsItIs, kAsItIs, one_.alpha, matrix_.get(),
                      block(operands, operands.rhs).get(), block(operands, operands.x).get(),
                      one_.computeType, CUSPARSE_SPSM_ALG_DEFAULT, forMany_.get());
    }
    version_ = matrix.valuesVersion;
  }

private:
  static VectorDescriptor vector(const SolveOperands& operands, DevicePtr values) {
    return describeVector(values, operands.matrix.rows, operands.matrix.type);
  }
  static MatrixDescriptor block(const SolveOperands& operands, DevicePtr values) {
    return describeMatrix(
        {operands.matrix.rows, operands.columns, false, values, operands.matrix.type});
  }

  void analyseForOne(Context& context, const SolveOperands& operands) {
    cusparseSpSVDescr_t made = nullptr;
    SPARGO_CUSPARSE(cusparseSpSV_createDescr, &made);
    forOne_.reset(made);
    const VectorDescriptor rhs = vector(operands, operands.rhs), x = vector(operands, operands.x);
    const CusparseHandle handle(context);
    std::size_t bytes = 0;
    SPARGO_CUSPARSE(cusparseSpSV_bufferSize, handle, kAsItIs, one_.alpha, matrix_.get(), rhs.get(),
                    x.get(), one_.computeType, CUSPARSE_SPSV_ALG_DEFAULT, made, &bytes);
    workspace_ = allocateWorkspace(context, bytes);
    SPARGO_CUSPARSE(cusparseSpSV_analysis, handle, kAsItIs, one_.alpha, matrix_.get(), rhs.get(),
                    x.get(), one_.computeType, CUSPARSE_SPSV_ALG_DEFAULT, made,
                    address<void>(workspace_));
  }

  void analyseForMany(Context& context, const SolveOperands& operands) {
    cusparseSpSMDescr_t made = nullptr;
    SPARGO_CUSPARSE(cusparseSpSM_createDescr, &made);
    forMany_.reset(made);
    const MatrixDescriptor rhs = block(operands, operands.rhs), x = block(operands, operands.x);
    const CusparseHandle handle(context);
    std::size_t bytes = 0;
    SPARGO_CUSPARSE(cusparseSpSM_bufferSize, handle, kAsItIs, kAsItIs, one_.alpha, matrix_.get(),
                    rhs.get(), x.get(), one_.computeType, CUSPARSE_SPSM_ALG_DEFAULT, made, &bytes);
    workspace_ = allocateWorkspace(context, bytes);
    SPARGO_CUSPARSE(cusparseSpSM_analysis, handle, kAsItIs, kAsItIs, one_.alpha, matrix_.get(),
                    rhs.get(), x.get(), one_.computeType, CUSPARSE_SPSM_ALG_DEFAULT, made,
                    address<void>(workspace_));
  }

  VendorScalars one_;
  SparseDescriptor matrix_;
  DeviceMemory workspace_;
  std::unique_ptr<cusparseSpSVDescr, DestroyAnalysis> forOne_;
  std::unique_ptr<cusparseSpSMDescr, DestroyAnalysis> forMany_;
  std::optional<std::uint64_t> version_;  ///< Of the values that the analysis holds.
};

}  // namespace

bool trySolveOnVendor(Context& context, const SolveOperands& operands) {
  const CsrOperand& matrix = operands.matrix;
  const std::string obstacle =
      Capture::underWay() ? "cuSPARSE's analysis cannot be part of a graph"
                          : vendorObstacle(matrix, matrix.type, {operands.rhs, operands.x}, {});
  return tryVendor(context, "triangular_solve", obstacle, [&] {
    const std::int64_t variant = operands.columns << 8 | static_cast<int>(matrix.type) << 2 |
                                 int{operands.triangle.upper} << 1 |
                                 int{operands.triangle.unitDiagonal};
    matrix.plans->obtain<VendorSolve>(variant, [&] { return VendorSolve(context, operands); })
        ->run(context, operands);
  });
}

}  // namespace spargo::cuda
