#include "compiler/jit.h"

#include <dlfcn.h>

#include "compiler/optimise.h"
#include "compiler/registry.h"
#include "llvm/ExecutionEngine/Orc/CompileUtils.h"
#include "llvm/ExecutionEngine/Orc/ExecutionUtils.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/X86TargetParser.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "spargo/abi.h"
#include "support/error.h"

namespace orc = llvm::orc;

namespace spargo::compiler {
namespace {

void check(llvm::Error error) {
  if (error)
    fail(ErrorKind::Internal, "code generation failed: ", llvm::toString(std::move(error)));
}

template <typename T>
T checked(llvm::Expected<T> result) {
  check(result.takeError());
  return std::move(*result);
}

/// These extensions round to bf16 with subnormal numbers flushed to zero.
constexpr const char* kWithoutBf16 = "-avx512bf16,-avxneconvert";

orc::JITTargetMachineBuilder hostMachine() {
  initializeBackEnds();
  orc::JITTargetMachineBuilder host = checked(orc::JITTargetMachineBuilder::detectHost());
  host.addFeatures(llvm::SubtargetFeatures(kWithoutBf16).getFeatures());
  return host;
}

std::unique_ptr<llvm::Module> translate(mlir::ModuleOp module, llvm::LLVMContext& context,
                                        orc::JITTargetMachineBuilder target = hostMachine()) {
  std::unique_ptr<llvm::Module> code = mlir::translateModuleToLLVMIR(module, context);
  if (!code)
    fail(ErrorKind::Unsupported, "the program cannot be translated to LLVM IR");
  const auto machine = checked(target.createTargetMachine());
  code->setDataLayout(machine->createDataLayout());
  code->setTargetTriple(machine->getTargetTriple());
  // The runtime's errors are exceptions, which pass through these frames.
  for (llvm::Function& function : *code)
    if (!function.isDeclaration())
      function.setUWTableKind(llvm::UWTableKind::Sync);
  optimise(*code, *machine);
  return code;
}

/// The runtime may have been loaded privately, as a Python module's libraries are. What it defines
/// itself, such as the helpers that print, goes before the process's symbols of the same names.
void linkRuntime(orc::LLJIT& engine) {
  static const std::string path = runtimeLibraryPath();
  static void* const runtime = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  const auto isRuntimes = [](const orc::SymbolStringPtr& name) {
    const void* address = dlsym(runtime, (*name).str().c_str());
    Dl_info owner{};
    return address != nullptr && dladdr(address, &owner) != 0 && path == owner.dli_fname;
  };
  // Loading it by its name would make it and its libraries global, and others would bind to those.
  const llvm::sys::DynamicLibrary library(runtime);
  using Generator = orc::DynamicLibrarySearchGenerator;
  const char prefix = engine.getDataLayout().getGlobalPrefix();
  engine.getMainJITDylib().addGenerator(std::make_unique<Generator>(library, prefix, isRuntimes));
  // Then the libraries that it needs, such as that of the math functions.
  engine.getProcessSymbolsJITDylib()->addGenerator(std::make_unique<Generator>(library, prefix));
}

}  // namespace

Jit::Jit()
    : engine_(checked(orc::LLJITBuilder().setJITTargetMachineBuilder(hostMachine()).create())) {
  engine_->getExecutionSession().setErrorReporter([this](llvm::Error error) {
    llvm::handleAllErrors(
        std::move(error),
        [&](const orc::SymbolsNotFound& missing) {
          reported_ = "the program calls a function that is defined nowhere:";
          for (const auto& name : missing.getSymbols())
            reported_ += " @" + (*name).str();
        },
        [&](const llvm::ErrorInfoBase& other) { reported_ = other.message(); });
  });
  linkRuntime(*engine_);
}

Jit::Jit(llvm::StringRef object) : Jit() {
  check(engine_->addObjectFile(llvm::MemoryBuffer::getMemBufferCopy(object)));
}

Jit::Jit(mlir::ModuleOp module) : Jit() {
  auto context = std::make_unique<llvm::LLVMContext>();
  std::unique_ptr<llvm::Module> code = translate(module, *context);
  check(engine_->addIRModule({std::move(code), std::move(context)}));
}

Jit::~Jit() { engine_.reset(); }

void* Jit::address(llvm::StringRef symbol) {
  llvm::Expected<orc::ExecutorAddr> found = engine_->lookup(symbol);
  if (!found && !reported_.empty()) {
    llvm::consumeError(found.takeError());
    fail(ErrorKind::InvalidInput, reported_);
  }
  return checked(std::move(found)).toPtr<void*>();
}

void Jit::initialize() { check(engine_->initialize(engine_->getMainJITDylib())); }

void Jit::deinitialize() { check(engine_->deinitialize(engine_->getMainJITDylib())); }

std::string toLlvmIr(mlir::ModuleOp module) {
  llvm::LLVMContext context;
  std::string text;
  llvm::raw_string_ostream(text) << *translate(module, context);
  return text;
}

std::string toObject(mlir::ModuleOp module, const std::string& cpu) {
  orc::JITTargetMachineBuilder target = hostMachine();
  target.setRelocationModel(llvm::Reloc::PIC_).setCodeModel(llvm::CodeModel::Small);
  if (cpu != "native") {
    require(llvm::X86::parseArchX86(cpu, /*Only64Bit=*/true) != llvm::X86::CK_None,
            "unknown processor '", cpu, "'; choose native, or a name such as x86-64-v3 or znver4");
    target.setCPU(cpu).setFeatures(kWithoutBf16);
  }
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> code = translate(module, context, target);
  const auto machine = checked(target.createTargetMachine());
  return checked(orc::SimpleCompiler(*machine)(*code))->getBuffer().str();
}

std::string describeHost() {
  orc::JITTargetMachineBuilder host = hostMachine();
  std::vector<std::string> features = host.getFeatures().getFeatures();
  llvm::sort(features);
  return host.getCPU() + llvm::join(features, "");
}

std::string runtimeLibraryPath() {
  Dl_info runtime{};
  if (dladdr(reinterpret_cast<void*>(&spargoEnter), &runtime) == 0)
    fail(ErrorKind::Internal, "cannot find the library that holds Spargo's runtime");
  return runtime.dli_fname;
}

}  // namespace spargo::compiler
