#pragma once

/// Marks what libspargo_compiler shows to its users. No such declaration may name an MLIR type.
#define SPARGO_COMPILER_API __attribute__((visibility("default")))
