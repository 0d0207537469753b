// A picture in the terminal: by the kitty graphics protocol, else in coloured half blocks.
#pragma once

#include "cli/cli.h"

#include <stdio.h>

// Draws an 8- or 16-bit image into cli->picture. `keep_marks` is for a picture of differences,
// whose single pixels must not be averaged away.
MUST_USE bool preview_add(Cli *cli, const Image *image, bool keep_marks, Error *err);
// The stream that takes it, or NULL if neither is a terminal.
FILE *preview_stream(const Cli *cli);
