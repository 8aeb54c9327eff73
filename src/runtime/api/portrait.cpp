#include "spargo/portrait.h"

#include "runtime/api/handles.h"
#include "runtime/files/portrait.h"

using namespace spargo;
using namespace spargo::api;

SpargoStatus spargoTensorPortrait(SpargoContext* context, const SpargoTensor* tensor,
                                  const char** facts, const char** image, int64_t* imageBytes) {
  return guarded([&] {
    thread_local std::string text, png;
    const Portrait portrait(given(tensor, "tensor")->view(enter(context)));
    *given(facts, "facts") = (text = portrait.facts()).c_str();
    *given(image, "image") = (png = portrait.image()).data();
    *given(imageBytes, "imageBytes") = std::ssize(png);
  });
}
