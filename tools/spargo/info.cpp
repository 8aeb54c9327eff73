#include <iomanip>
#include <iostream>

#include "commands.h"
#include "runtime/core/device.h"
#include "runtime/core/libraries.h"

namespace spargo::tool {
namespace {

void printItem(const std::string& name, const std::string& detail) {
  std::cout << "  " << std::left << std::setw(12) << name << detail << "\n";
}

void printDevice(const std::string& name) {
  try {
    printItem(name, openDevice(name).description());
  } catch (const Error& error) {
    printItem(name, concat("not available: ", error.what()));
  }
}

}  // namespace

void info() {
  std::cout << "spargo " SPARGO_VERSION ", on MLIR " << frontend::mlirVersion() << "\n\nDevices\n";
  const GpuSurvey& gpus = surveyGpus();
  for (int number = 0; number < std::ssize(gpus.cards); ++number)
    printDevice(concat("cuda:", number));
  if (gpus.cards.empty())
    printItem("cuda", "not available: " + gpus.whyNone);
  printDevice("cpu");
  printDevice("checked");

  std::cout << "\nLibraries\n";
  for (const LibraryStatus& library : surveyLibraries())
    printItem(library.name, library.found ? library.detail : "not found: " + library.detail);
}

}  // namespace spargo::tool
