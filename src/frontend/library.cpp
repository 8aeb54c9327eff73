#include "frontend/library.h"

#include <cstdlib>
#include <vector>

#include "compiler/abi_types.h"
#include "compiler/jit.h"
#include "frontend/c_interface.h"
#include "frontend/compilation.h"
#include "io/output_file.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"
#include "support/error.h"

namespace spargo::frontend {
namespace {

namespace fs = std::filesystem;

class ScratchFolder {
public:
  ScratchFolder() {
    llvm::SmallString<128> made;
    if (const std::error_code error = llvm::sys::fs::createUniqueDirectory("spargo", made))
      fail(ErrorKind::Unavailable, "cannot make a temporary folder: ", error.message());
    path_ = made.str().str();
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  std::string add(const char* name, std::string_view contents) const {
    io::OutputFile file(path_ / name);
    file.write(contents);
    file.commit();
    return path_ / name;
  }

private:
  fs::path path_;
};

/// Where ".so" starts, or the name's length.
std::size_t suffixStart(const std::string& name) {
  return std::min(name.size(), name.rfind(".so"));
}

/// "k" for "out/libk.so" and for "libk.so.1".
std::string libraryName(const fs::path& path) {
  std::string name = path.filename().string();
  name.erase(suffixStart(name));
  if (name.starts_with("lib") && name.size() > 3)
    name.erase(0, 3);
  require(!name.empty() && !llvm::isDigit(name.front()), path.string(),
          ": the library's name leads those of its functions, so it cannot start with a digit");
  return name;
}

/// A function's name and signature, copied out of its module.
struct Described {
  std::string name;
  std::vector<SpargoSlot> slots;
};

/// The functions that have entry points.
std::vector<Described> functionsOf(mlir::ModuleOp module) {
  std::vector<Described> functions;
  for (auto global : module.getOps<mlir::LLVM::GlobalOp>()) {
    llvm::StringRef name = global.getName();
    if (!name.consume_front(compiler::kSignaturePrefix))
      continue;
    require(cIdentifier(name.str()) == name, "the function @", name.str(),
            " needs a name that C can spell");
    const llvm::StringRef bytes = llvm::cast<mlir::StringAttr>(global.getValueAttr()).getValue();
    std::vector<SpargoSlot> slots(bytes.size() / sizeof(SpargoSlot));
    std::memcpy(slots.data(), bytes.data(), slots.size() * sizeof(SpargoSlot));
    functions.push_back({name.str(), std::move(slots)});
  }
  return functions;
}

/// Lets the library load beside a runtime that lacks some of these, and get as far as the error
/// that says so.
void weakenRuntimeImports(mlir::ModuleOp module) {
  for (auto function : module.getOps<mlir::LLVM::LLVMFuncOp>())
    if (function.isExternal() && function.getName().starts_with("spargo"))
      function.setLinkage(mlir::LLVM::Linkage::ExternWeak);
}

/// $CC is a program's path, or words such as "ccache gcc -O2".
std::vector<std::string> compilerCommand() {
  const char* chosen = std::getenv("CC");
  if (chosen && llvm::sys::fs::can_execute(chosen))
    return {chosen};
  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(chosen ? chosen : "", words);
  return words.empty() ? std::vector<std::string>{"cc"}
                       : std::vector<std::string>(words.begin(), words.end());
}

void requireReplaceable(const fs::path& header) {
  std::error_code ignored;
  if (!fs::is_regular_file(header, ignored))
    return;
  const std::string text = readSource(header).text;
  require(text.empty() || text.find(kHeaderMark) != std::string::npos, header.string(),
          " was not written by Spargo and would be lost; move it, or name the library otherwise");
}

std::string link(const std::string& object, const std::string& definitions,
                 const std::string& prefix, const fs::path& name) {
  std::vector<std::string> words = compilerCommand();
  const auto driver = llvm::sys::findProgramByName(words.front());
  if (!driver)
    fail(ErrorKind::Unavailable, "linking a library needs a C compiler, but there is no '",
         words.front(), "'; install one or set CC");

  const ScratchFolder folder;
  const std::string linked = folder.add("library.so", ""), log = folder.add("log", "");
  const fs::path runtime = fs::weakly_canonical(compiler::runtimeLibraryPath());
  const std::string source = folder.add("interface.c", definitions);
  const std::string code = folder.add("program.o", object);
  const std::string exports = folder.add("exports", "{ global: " + prefix + "_*; local: *; };");
  words.front() = *driver;
  words.insert(words.end(), {"-shared", "-fPIC", "-O1", "-o", linked, source, code,
                             runtime.string(), "-lm", "-Xlinker", "--version-script=" + exports,
                             "-Xlinker", "-soname=" + name.string(), "-Xlinker", "-rpath=$ORIGIN",
                             "-Xlinker", "-rpath=" + runtime.parent_path().string()});
  const int status = llvm::sys::ExecuteAndWait(*driver, llvm::to_vector_of<llvm::StringRef>(words),
                                               std::nullopt, {std::nullopt, log, log});
  if (status != 0)
    fail(ErrorKind::Unavailable, *driver, " could not link the library:\n", readSource(log).text);
  return readSource(linked).text;
}

}  // namespace

bool namesLibrary(const fs::path& path) {
  const std::string name = path.filename().string();
  return llvm::Regex(R"(^\.so(\.[0-9]{1,9}){0,3}$)").match(name.substr(suffixStart(name)));
}

void writeLibrary(const Source& source, CompileOptions options, const std::string& cpu,
                  const fs::path& path) {
  const std::string name = libraryName(path), prefix = cIdentifier(name);
  const fs::path headerPath = path.parent_path() / (name + ".h");
  requireReplaceable(headerPath);
  io::OutputFile library(path), header(headerPath);
  options.offersMgpu = false;
  Compilation compilation(source, std::move(options));
  compilation.runStages();
  const std::vector<Described> described = functionsOf(compilation.module());
  const auto functions = llvm::map_to_vector(described, [](const Described& function) {
    return SpargoCompiled{function.name.c_str(), function.slots.data()};
  });
  require(!functions.empty(), source.name, " has no public function of tensors and numbers");

  weakenRuntimeImports(compilation.module());
  std::string object;
  compilation.withDiagnostics([&] { object = compiler::toObject(compilation.module(), cpu); });
  library.write(link(object, cDefinitions(prefix, functions), prefix, path.filename()));
  header.write(cHeader(prefix, functions));
  library.finish();
  header.commit();
  library.commit();
}

}  // namespace spargo::frontend
