// The libraries that Spargo loads at run time, for `spargo info`.
#pragma once

#include <string>
#include <vector>

namespace spargo {

struct LibraryStatus {
  std::string name;
  bool found = false;
  /// The file that was loaded, or else why none was and what runs in its place.
  std::string detail;
};

/// Loads each library that is there. Needs no GPU.
std::vector<LibraryStatus> surveyLibraries();

}  // namespace spargo
