#include "frontend/opt_main.h"

int main(int argc, char** argv) { return spargo::frontend::optMain(argc, argv); }
