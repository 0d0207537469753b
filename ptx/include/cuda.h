// What device code takes from the Driver API's header.
#ifndef __PTXRUN_CUDA_H
#define __PTXRUN_CUDA_H

#define CUDA_VERSION (__CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10)

typedef unsigned long long CUdeviceptr;
typedef unsigned long long CUtexObject;
typedef unsigned long long CUsurfObject;

#endif
