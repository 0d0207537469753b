// Thrust's min and max. If another of its headers brings the real ones, those are found first.
#ifndef __PTXRUN_THRUST_EXTREMA_H
#define __PTXRUN_THRUST_EXTREMA_H

#include <algorithm>

namespace thrust {
namespace __ptxrun_extrema {
using ::std::max;
using ::std::min;
} // namespace __ptxrun_extrema
using namespace __ptxrun_extrema;
} // namespace thrust

#endif
