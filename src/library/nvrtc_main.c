// ptxrun-nvrtc, the program in which a shared libptxrun runs NVRTC. The server takes over before
// main, if it is started as one.
#include "compile/nvrtc_server.h"

int main(void) {
    return STATUS_USAGE;
}
