// The commands and the table of options, written out for each file of packaging/.
#pragma once

#include "cli/help.h"

void man_write(Text *out);
void markdown_write(Text *out);
void bash_write(Text *out);
void zsh_write(Text *out);

// The names of the commands that take `option`.
const char *manual_commands(Arena *arena, const Option *option);
// `text`, with `escape` before each of the `special` characters.
const char *manual_escape(Arena *arena, const char *text, const char *special, const char *escape);
