// MLIR programs have a main that returns nothing, so it is renamed and called from here.
extern "C" void stockMain();

int main() { stockMain(); }
