// The least that any CUDA program does: start the driver, make a context, and exit.
#include <dlfcn.h>
#include <string.h>

int main(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY), *context;
    void *found[] = {driver ? dlsym(driver, "cuInit") : NULL,
                     driver ? dlsym(driver, "cuDevicePrimaryCtxRetain") : NULL};
    int (*init)(unsigned), (*retain)(void **, int);
    memcpy(&init, &found[0], sizeof init);
    memcpy(&retain, &found[1], sizeof retain);
    return !init || !retain || init(0) || retain(&context, 0);
}
