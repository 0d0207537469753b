// The sample types of cuFFT.
#ifndef __PTXRUN_CUFFT_H
#define __PTXRUN_CUFFT_H

#include <cuComplex.h>

typedef float cufftReal;
typedef double cufftDoubleReal;
typedef float2 cufftComplex;
typedef double2 cufftDoubleComplex;

#endif
