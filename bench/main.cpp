#include "bench/bench.h"

int main(int argc, char** argv) { return spargo::bench::run(argc, argv); }
