#include "base/file.h"
#include "base/threads.h"
#include "cli/verdict.h"
#include "image/image_file.h"

typedef struct {
    const char *path;
    size_t pixel_limit;
    Arena arena;
    Notes notes;
    Image image;
    Error err;
} Reading;

static void read_one(void *context, size_t index) {
    Reading *r = (Reading *)context + index;
    r->notes.arena = &r->arena;
    if (!image_read(&r->arena, r->path, r->pixel_limit, &r->notes, &r->image, &r->err))
        r->image.pixels = NULL;
}

static bool run(Cli *cli, Error *err) {
    if (!cli_expect_operands(cli, 2, 2, err) ||
        !files_check(cli, &cli->operands, &(Strings){&cli->diff, cli->diff != NULL, 0}, !cli->quiet,
                     err))
        return false;
    Reading both[2];
    for (size_t i = 0; i < 2; i++)
        both[i] = (Reading){.path = cli->operands.items[i], .pixel_limit = cli->chain.pixel_limit};
    threads_for(2, threads_available(), read_one, both);
    for (size_t i = 0; i < 2; i++) {
        arena_adopt(&cli->arena, &both[i].arena);
        VEC_EACH (note, &both[i].notes.list)
            notes_add(&cli->notes, note->level, "%s", note->text);
        if (err->status == STATUS_OK)
            *err = both[i].err;
    }
    Verdict verdict = {
        .a = &both[0].image, .b = &both[1].image, .name_a = both[0].path, .name_b = both[1].path};
    Outputs outputs = {0};
    if (err->status != STATUS_OK ||
        !files_finish(&outputs, verdict_reach(cli, &verdict, &outputs, err), err))
        return false;
    verdict_report(cli, &verdict);
    return true;
}

const Command compare_command = {
    .name = "compare",
    .bit = COMMAND_COMPARE,
    .usage = "A B [OPTIONS]",
    .summary = "Compare two images",
    .description = "Compares two PNG or NPY images, and exits with 1 if they differ, in size too. "
                   "It is exact by default: every channel at full "
                   "depth, colour under transparent pixels included, whatever the files' colour "
                   "types. It needs no GPU.",
    .examples = "  ptxrun compare out.png golden.png\n"
                "  ptxrun compare out.png golden.png --tolerance 1 --allow 0.1% --diff diff.png\n",
    .run = run,
};
