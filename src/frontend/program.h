// The compiler as its users see it: from source text to a function that runs. No MLIR shows here.
// A program that does not compile is a spargo::Error whose text has the diagnostics.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/explain.h"
#include "compiler/export.h"
#include "compiler/options.h"
#include "frontend/recording/recording.h"
#include "spargo/abi.h"

namespace spargo::frontend {

/// A program in MLIR's text, or else as recorded ops.
struct Source {
  std::string name;  ///< For diagnostics.
  std::string text;
  std::optional<Recording> recording;
};

/// "-" is standard input.
SPARGO_COMPILER_API Source readSource(const std::filesystem::path& path);

struct CompileOptions : compiler::PipelineOptions {
  /// Receives each warning, with its location. When unset they go to standard error.
  std::function<void(const std::string&)> onWarning;
  /// Where a Program looks for its machine code, and keeps it. Empty for nowhere.
  std::filesystem::path cacheFolder;
  /// Whether the caller can give the program an mgpu::Session. If not, needing one is an error.
  bool offersMgpu = true;
};

/// A program's entry function as machine code: that which the options name, or else `main`, or else
/// the only public function.
class SPARGO_COMPILER_API Program {
public:
  Program(const Source& source, const CompileOptions& options);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  /// Valid while the program lives. The runtime's abi::Function calls it.
  SpargoCompiled function() const;

  /// Whether it calls libspargo_cuda_runtime, and so must run within an mgpu::Session.
  bool callsMgpu() const;

  /// Runs `call`, with the kernels of any gpu.module loaded meanwhile.
  void withKernelsLoaded(const std::function<void()>& call) const;

private:
  struct Compiled;
  std::unique_ptr<Compiled> compiled_;
};

/// What `emit` can give: "input", each stage's name, "llvm-ir", "ptx" and "pipeline".
SPARGO_COMPILER_API std::vector<std::string> emitChoices();

/// The program as text at one of those points. Unless the options name an entry function, this has
/// every public function.
SPARGO_COMPILER_API std::string emit(const Source& source, const CompileOptions& options,
                                     const std::string& choice);

/// Where each op runs when the device is a GPU.
SPARGO_COMPILER_API std::vector<compiler::OpPlacement> explain(const Source& source,
                                                               const CompileOptions& options);

/// Of the entry function. Sizes that must be equal share a negative number, as do a size and an
/// `index` parameter, which then has that one size as its shape.
struct Signature {
  std::vector<Operand> parameters, results;
};
SPARGO_COMPILER_API Signature signature(const Source& source, const CompileOptions& options);

/// The dimension of each that is split among ranks, or -1.
struct SplitDimensions {
  std::vector<int> parameters, results;
};
SPARGO_COMPILER_API SplitDimensions splitDimensions(const Source& source,
                                                    const CompileOptions& options);

/// "22.1.8".
SPARGO_COMPILER_API std::string mlirVersion();

}  // namespace spargo::frontend
