#pragma once

#include "spargo/distributed.h"

extern "C" {

/// Starts MPI. Returns null, or else the text of an error.
const char* spargoMpiOpen(SpargoTransport* transport);

/// Ends it. A `failure` is told to the other ranks instead, and the process must then exit.
void spargoMpiClose(const char* failure);
}
