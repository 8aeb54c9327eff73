#pragma once

namespace spargo::bench {

/// The `spargo bench` command. argv[0] names it in messages. Returns the exit status.
int run(int argc, char** argv);

}  // namespace spargo::bench
