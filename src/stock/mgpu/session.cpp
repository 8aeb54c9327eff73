#include "stock/mgpu/session.h"

#include "stock/mgpu/library.h"

namespace spargo::mgpu {

Session::Session(Context& context) : context_(context) {
  Library::setSession(std::make_unique<Library>(context.device(), context.options()));
}

Session::~Session() {
  guarded("the end of the program", [&] { Library::setSession(nullptr)->close(context_.stats()); });
}

}  // namespace spargo::mgpu
