#include <iostream>

#include "commands.h"
#include "io/output_file.h"
#include "runtime/files/portrait.h"

namespace spargo::tool {

void show(const std::filesystem::path& path, FileHints hints, const std::filesystem::path& image) {
  require(image.empty() || image.extension() == ".png", image.string(),
          ": the picture is written as .png");
  const FileTensor read = readFileTensor(path, {.hints = hints});
  const Portrait portrait(read.tensor);
  std::cout << "type         " << (read.isUnsigned ? "unsigned " : "") << read.tensor.type() << "\n"
            << portrait.facts();
  if (image.empty()) {
    std::cout << portrait.text();
    return;
  }
  io::OutputFile out(image);
  out.write(portrait.image());
  out.commit();
}

}  // namespace spargo::tool
