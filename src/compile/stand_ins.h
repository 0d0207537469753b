// What takes the place of the headers that nvcc has and NVRTC lacks.
#pragma once

#include "compile/lexer.h"

// The text of ptx/include/NAME; empty for a well-known header that offers device code nothing
// beyond what NVRTC has built in; else NULL.
const char *stand_in_text(Arena *arena, const char *name);

// A name that programs use without including its header, and the line that declares it.
typedef struct {
    Lexeme name;
    const char *line;
} Implicit;

typedef VEC(Implicit) Implicits;

Implicits implicits_list(Arena *arena);

// For device code that names std:: and relies on some other header to have declared it.
const char *implicit_library(Arena *arena);
