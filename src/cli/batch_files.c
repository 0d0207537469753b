#include "cli/batch_files.h"

#include "base/file.h"
#include "cli/files.h"
#include "image/image_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef VEC(const char **) Paths;

// The operands are IN OUT for copy, A B for compare, and KERNEL IN... for run.
static Paths input_folders(Cli *cli) {
    Paths paths = {0};
    size_t end = cli->command->bit == COMMAND_COPY ? 1 : cli->operands.count;
    for (size_t i = cli->command->bit == COMMAND_RUN; i < end; i++)
        if (file_is_folder(cli->operands.items[i]))
            VEC_ADD(&cli->arena, &paths, &cli->operands.items[i]);
    return paths;
}

static Paths output_folders(Cli *cli) {
    Paths paths = {0};
    if (cli->command->bit == COMMAND_COPY)
        VEC_ADD(&cli->arena, &paths, &cli->operands.items[1]);
    VEC_EACH (result, &cli->results)
        if (result->path)
            VEC_ADD(&cli->arena, &paths, &result->path);
    if (cli->diff)
        VEC_ADD(&cli->arena, &paths, &cli->diff);
    return paths;
}

bool batch_is_wanted(const Cli *cli) {
    Cli own = *cli;
    own.arena = (Arena){0};
    bool wanted = input_folders(&own).count;
    arena_free(&own.arena);
    return wanted;
}

static bool check_options(Cli *cli, const Paths *inputs, const Paths *outputs, Error *err) {
    if (cli->preview)
        return FAIL(err, STATUS_USAGE,
                    "--preview shows one image, and the input is a folder" REMEDY
                    "use --report to see many");
    if (cli->expect && !file_exists(cli->expect))
        return FAIL(err, STATUS_USAGE,
                    "--expect %s: there is no such file or folder" REMEDY "check the path",
                    cli->expect);
    VEC_EACH (output, outputs)
        VEC_EACH (input, inputs)
            if (cli->skip_existing &&
                string_is(path_resolve(&cli->arena, **output), path_resolve(&cli->arena, **input)))
                return FAIL(err, STATUS_USAGE,
                            "--skip-existing would skip every file, since %s is both input and "
                            "output" REMEDY "write to another folder",
                            **output);
    // A file that differed before must not pass by being skipped.
    if (cli->skip_existing && cli->expect)
        notes_add(&cli->notes, NOTE_NOTICE,
                  "with --expect, every file is compared and none is skipped");
    cli->skip_existing &= !cli->expect;
    return true;
}

static bool check_folders(Cli *cli, const Paths *outputs, Strings *passed_over, Error *err) {
    VEC_EACH (each, outputs) {
        const char *folder = **each;
        if (path_is_stream(folder) ||
            (!file_is_folder(folder) && (file_exists(folder) || path_is_image(folder))))
            return FAIL(err, STATUS_USAGE,
                        "%s is no folder, and the input is one" REMEDY
                        "name a folder for the outputs",
                        folder);
        if (!cli->explain && (!folder_make(folder, 0777) || access(folder, W_OK) != 0))
            return FAIL(err, STATUS_USAGE,
                        "%s: cannot make or write the folder: %s" REMEDY
                        "choose another place for the outputs",
                        folder, strerror(errno));
        VEC_ADD(&cli->arena, passed_over, folder);
    }
    VEC_EACH (operand, &cli->operands)
        if (path_is_stream(*operand))
            return FAIL(err, STATUS_USAGE,
                        "a batch cannot read standard input" REMEDY "put it in a file");
    if (cli->expect)
        VEC_ADD(&cli->arena, passed_over, cli->expect);
    return true;
}

static int by_name(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool all_exist(const Paths *outputs, const char *name) {
    Arena scratch = {0};
    bool exist = outputs->count;
    VEC_EACH (folder, outputs)
        exist &= file_exists(path_join(&scratch, **folder, name));
    arena_free(&scratch);
    return exist;
}

typedef struct {
    uint64_t device, inode;
} Identity;

typedef VEC(Identity) Identities;

static int by_identity(const void *a, const void *b) {
    return memcmp(a, b, sizeof(Identity));
}

// Of the file `name` in `place`, or of `place` itself if that is no folder.
static bool identify(const char *place, const char *name, Identity *identity) {
    Arena scratch = {0};
    struct stat status;
    bool found =
        place &&
        stat(file_is_folder(place) ? path_join(&scratch, place, name) : place, &status) == 0 &&
        S_ISREG(status.st_mode);
    if (found)
        *identity = (Identity){status.st_dev, status.st_ino};
    arena_free(&scratch);
    return found;
}

// The files and folders that the command line says to read.
static Strings places_read(Cli *cli) {
    Strings places = {0};
    VEC_EACH (operand, &cli->operands)
        VEC_ADD(&cli->arena, &places, *operand);
    VEC_ADD(&cli->arena, &places, cli->expect);
    VEC_EACH (stage, &cli->chain.stages) {
        VEC_ADD(&cli->arena, &places, stage->spec.file);
        VEC_EACH (argument, &stage->options.arguments)
            if (argument_is_file(argument))
                VEC_ADD(&cli->arena, &places, argument->value);
    }
    return places;
}

static const char *diff_name(Arena *arena, const char *name) {
    return path_is_npy(name) ? arena_printf(arena, "%s.png", name) : name;
}

static bool is_among(const Identities *sorted, const char *place, const char *name) {
    Identity own;
    return sorted->count && identify(place, name, &own) &&
           bsearch(&own, sorted->items, sorted->count, sizeof own, by_identity);
}

// A job checks only its own files, yet what one writes could be what another reads.
static bool check_inputs_survive(Cli *cli, const Strings *names, Error *err) {
    if (!cli->diff && !cli->report && !cli->junit)
        return true;
    Strings places = places_read(cli);
    Identities read = {0};
    Identity identity;
    VEC_EACH (place, &places)
        VEC_EACH (name, names)
            if (identify(*place, *name, &identity))
                VEC_ADD(&cli->arena, &read, identity);
    if (read.count)
        qsort(read.items, read.count, sizeof identity, by_identity);
    const char *lost = is_among(&read, cli->report, "")  ? cli->report
                       : is_among(&read, cli->junit, "") ? cli->junit
                                                         : NULL;
    VEC_EACH (name, names)
        if (!lost && is_among(&read, cli->diff, diff_name(&cli->arena, *name)))
            lost = path_join(&cli->arena, cli->diff, diff_name(&cli->arena, *name));
    arena_release(&cli->arena, read.items);
    if (lost)
        return FAIL(err, STATUS_USAGE,
                    "this would overwrite %s, which is being read" REMEDY
                    "give --diff, --report and --junit places of their own",
                    lost);
    return files_check_reports(cli, &places, err);
}

bool batch_files_find(Cli *cli, BatchFiles *files, Error *err) {
    Paths inputs = input_folders(cli), outputs = output_folders(cli);
    Strings all = {0}, passed_over = {0};
    if (!check_options(cli, &inputs, &outputs, err) ||
        !check_folders(cli, &outputs, &passed_over, err))
        return false;
    VEC_EACH (folder, &inputs)
        if (!folder_list(&cli->arena, **folder,
                         cli->command->bit == COMMAND_COMPARE ? ".png .npy" : ".png", &passed_over,
                         &all, err))
            return false;
    if (!all.count)
        return arena_check(&cli->arena, err) &&
               FAIL(err, STATUS_USAGE, "there is no PNG under %s" REMEDY "check the folder's name",
                    inputs.count ? *inputs.items[0] : "it");
    if (!check_inputs_survive(cli, &all, err))
        return false;
    // By bytes, so that every machine cuts the same shards.
    qsort(all.items, all.count, sizeof *all.items, by_name);
    for (size_t i = 0, index = 0; i < all.count; i++) {
        if ((i && string_is(all.items[i], all.items[i - 1])) ||
            (cli->shards && index++ % cli->shards != cli->shard))
            continue;
        if (cli->skip_existing && all_exist(&outputs, all.items[i]))
            files->skipped++;
        else
            VEC_ADD(&cli->arena, &files->names, all.items[i]);
    }
    return arena_check(&cli->arena, err);
}

const char *batch_files_apply(Cli *item, const char *name) {
    Arena *arena = &item->arena;
    Paths inputs = input_folders(item), outputs = output_folders(item);
    if (item->expect && file_is_folder(item->expect))
        item->expect = path_join(arena, item->expect, name);
    VEC_EACH (path, &inputs)
        **path = path_join(arena, **path, name);
    VEC_EACH (path, &outputs) {
        **path = path_join(arena, **path, *path == &item->diff ? diff_name(arena, name) : name);
        if (!item->explain && !folder_make(path_folder(arena, **path), 0777))
            notes_add(&item->notes, NOTE_WARNING, "cannot make the folder of %s: %s", **path,
                      strerror(errno));
    }
    return inputs.count ? *inputs.items[0] : name;
}
