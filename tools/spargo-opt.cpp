#include "compiler/opt_main.h"

int main(int argc, char** argv) { return spargo::compiler::optMain(argc, argv); }
