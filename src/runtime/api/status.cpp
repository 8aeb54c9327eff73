#include "runtime/api/status.h"

#include <new>
#include <string>

#include "io/file_error.h"
#include "support/matrix_error.h"

namespace spargo::api {
namespace {

thread_local std::string lastError;
thread_local int lastErrno = 0;

SpargoStatus statusOf(ErrorKind kind) {
  switch (kind) {
  case ErrorKind::InvalidInput: return kSpargoInvalidInput;
  case ErrorKind::OutOfRange: return kSpargoOutOfRange;
  case ErrorKind::Unsupported: return kSpargoUnsupported;
  case ErrorKind::Unavailable: return kSpargoUnavailable;
  case ErrorKind::OutOfMemory: return kSpargoOutOfMemory;
  case ErrorKind::Device: return kSpargoDeviceFailed;
  case ErrorKind::Internal: break;
  }
  return kSpargoInternalError;
}

SpargoStatus report(SpargoStatus status, const char* message) noexcept {
  try {
    lastError = message;
  } catch (const std::bad_alloc&) {
    lastError.clear();
  }
  return status;
}

}  // namespace

SpargoStatus statusOfException() noexcept {
  try {
    throw;
  } catch (const io::FileError& error) {
    lastErrno = error.number;
    return report(kSpargoFileFailed, error.what());
  } catch (const MatrixError& error) {
    return report(kSpargoUnfitMatrix, error.what());
  } catch (const Error& error) {
    return report(statusOf(error.kind()), error.what());
  } catch (const Interruption&) {
    return report(kSpargoInterrupted, "interrupted");
  } catch (const std::bad_alloc&) {
    return report(kSpargoOutOfMemory, "out of host memory");
  } catch (const std::exception& error) {
    return report(kSpargoInternalError, error.what());
  } catch (...) {
    return report(kSpargoInternalError, "a callback threw an exception");
  }
}

}  // namespace spargo::api

const char* spargoLastError() { return spargo::api::lastError.c_str(); }

int spargoLastErrno() { return spargo::api::lastErrno; }
