// The kernel templates of a source. They leave no trace in its PTX until an instance is named.
#pragma once

#include "compile/sources.h"

// Each as in "blur<class T, int N>". For messages only: those made by macros are missed.
Strings templates_list(Arena *arena, const Sources *sources);
