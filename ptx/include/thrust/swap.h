// Thrust's swap. If another of its headers brings the real one, that is found first.
#ifndef __PTXRUN_THRUST_SWAP_H
#define __PTXRUN_THRUST_SWAP_H

#include <utility>

namespace thrust {
namespace __ptxrun_swap {
using ::std::swap;
} // namespace __ptxrun_swap
using namespace __ptxrun_swap;
} // namespace thrust

#endif
