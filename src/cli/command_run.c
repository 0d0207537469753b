#include "cli/batch.h"

static bool run(Cli *cli, Error *err) {
    return job_take_kernel(cli, err) && job_run(cli, &run_steps, err);
}

const Command run_command = {
    .name = "run",
    .bit = COMMAND_RUN,
    .usage = "KERNEL [IN...] [-o OUT] [OPTIONS] [--then KERNEL [OPTIONS]]...",
    .summary = "Run a kernel, or a chain of them, on images",
    .description = "Compiles KERNEL, binds its parameters and textures by how it uses them, and "
                   "launches it. KERNEL is FILE[:NAME] (.cu, .cuh, .ptx, "
                   ".cubin or .fatbin) or a built-in's name. Wherever a number goes, so does "
                   "arithmetic over width, height, depth, pixels, "
                   "NAME.width, NAME.height, NAME.channels and NAME.pitch.",
    .examples = "  ptxrun run invert in.png -o out.png\n"
                "  ptxrun run filters.cu:blur in.png -o out.png --arg sigma=2 --explain\n"
                "  ptxrun run shrink.cu in.png -o out.png --size width/2,height/2 --filter linear\n"
                "  ptxrun run blur.cu photos/ -o blurred/ --skip-existing\n"
                "  ptxrun run blur.cu in.png --expect golden.png --tolerance 1\n",
    .run = run,
};
