// NVRTC has size_t, ptrdiff_t and NULL built in.
#ifndef __PTXRUN_STDDEF_H
#define __PTXRUN_STDDEF_H

#ifndef offsetof
#define offsetof(type, member) ((size_t)__INTADDR__(&((type *)0)->member))
#endif

#endif
