#include "base/file.h"
#include "cli/present.h"
#include "cli/startup.h"
#include "cli/verdict.h"
#include "image/image_file.h"

typedef struct {
    Cli *cli;
    Inputs inputs; // positional ones, then those of --arg, then that of --expect
    Strings files; // the outputs
    Run run;
    Outputs outputs;
    Image judged; // what --expect is compared with
    Verdict verdict;
} Job;

static bool gather_inputs(Job *job, Error *err) {
    Cli *cli = job->cli;
    Arena *arena = &cli->arena;
    Strings paths = {0};
    for (size_t i = 1; i < cli->operands.count; i++)
        VEC_ADD(arena, &paths, cli->operands.items[i]);
    size_t positional = paths.count;
    VEC_EACH (stage, &cli->chain.stages)
        VEC_EACH (argument, &stage->options.arguments)
            if (argument_is_file(argument))
                VEC_ADD(arena, &paths, argument->value);
    if (cli->expect)
        VEC_ADD(arena, &paths, cli->expect);
    for (size_t i = 0; i < paths.count; i++)
        VEC_ADD(arena, &job->inputs,
                (Input){.label = paths.items[i], .is_positional = i < positional});
    VEC_EACH (stage, &cli->chain.stages)
        VEC_ADD(arena, &paths, stage->spec.file);

    bool prints = cli->explain || (cli->expect && !cli->quiet);
    VEC_EACH (result, &cli->results) {
        prints |= !result->path;
        if (result->path)
            VEC_ADD(arena, &job->files, result->path);
    }
    if (cli->diff)
        VEC_ADD(arena, &job->files, cli->diff);
    return arena_check(arena, err) && files_check(cli, &paths, &job->files, prints, err);
}

static bool check_comparison_options(const Cli *cli, Error *err) {
    const CompareOptions *c = &cli->compare;
    bool any = cli->diff || c->tolerance > 0 || c->has_allow || c->has_min_psnr ||
               c->has_min_ssim || c->ignore_alpha;
    return !any || cli->expect ||
           FAIL(err, STATUS_USAGE,
                "comparison options are given with nothing to compare" REMEDY
                "add --expect REF.png");
}

static const Image *first_input(const Job *job) {
    return job->inputs.count > (job->cli->expect != NULL) ? &job->inputs.items[0].image : NULL;
}

// --expect judges the first file that is written, or else the kernel's output.
static Result *judged_result(Cli *cli, bool add) {
    VEC_EACH (result, &cli->results)
        if (result->path)
            return result;
    return add && VEC_PUSH(&cli->arena, &cli->results, (Result){.path = ""})
               ? &cli->results.items[cli->results.count - 1]
               : NULL;
}

static bool result_image(const Job *job, const Result *result, bool as_numbers, Image *image,
                         Error *err) {
    if (!as_numbers)
        return result_picture(&job->run, result, first_input(job), job->cli->opaque, image, err);
    *image = result_numbers(result);
    if (!job->cli->opaque)
        return true;
    if (!image_convert(job->run.arena, &result->image, result->image.format, RANGE_UNIT, image,
                       NULL, err))
        return false;
    image_make_opaque(image, result->resource->range);
    image->format = result_numbers(result).format;
    return true;
}

static bool stage_outputs(Job *job, Error *err) {
    Cli *cli = job->cli;
    VEC_EACH (result, &cli->results) {
        Image image;
        if (result->path && *result->path &&
            !(result_image(job, result, path_is_npy(result->path), &image, err) &&
              files_stage_image(cli, &job->outputs, result->path, &image, PNG_KEEP_COLOUR_SPACE,
                                err)))
            return false;
    }
    if (!cli->expect)
        return true;
    const Result *judged = judged_result(cli, false);
    const Image *reference = &job->inputs.items[job->inputs.count - 1].image;
    job->verdict = (Verdict){.a = &job->judged,
                             .b = reference,
                             .name_a = *judged->path ? judged->path : judged->resource->slot->name,
                             .name_b = cli->expect};
    return result_image(job, judged, !reference->origin, &job->judged, err) &&
           verdict_reach(cli, &job->verdict, &job->outputs, err);
}

static void describe_outputs(Cli *cli) {
    json_open_array(&cli->json, "outputs");
    VEC_EACH (result, &cli->results) {
        if (!result->path || !*result->path)
            continue;
        json_open_object(&cli->json, NULL);
        json_string(&cli->json, "name", result->resource->slot->name);
        json_string(&cli->json, "path", result->path);
        json_image_shape(&cli->json, result->image.extent, result->image.format);
        json_close_object(&cli->json);
        notes_add(&cli->notes, NOTE_VERBOSE, "wrote %s: '%s', %s %s", result->path,
                  result->resource->slot->name, extent_name(result->image.extent).text,
                  format_name(result->image.format).text);
    }
    json_close_array(&cli->json);
}

static void warn_if_nothing_is_kept(const Job *job) {
    Cli *cli = job->cli;
    VEC_EACH (r, &job->run.stages[cli->chain.stages.count - 1].plan.resources)
        if (!cli->results.count && resource_is_output(r))
            notes_add(&cli->notes, NOTE_WARNING, "'%s' is not kept; add -o FILE or --print %s",
                      r->slot->name, r->slot->name);
}

static bool run(Cli *cli, Error *err) {
    Job job = {.cli = cli,
               .run = {.arena = &cli->arena, .notes = &cli->notes, .chain = &cli->chain}};
    if (!cli_expect_operands(cli, 1, SIZE_MAX, err) || !check_comparison_options(cli, err))
        return false;
    cli->chain.stages.items[0].spec = kernel_spec_parse(&cli->arena, cli->operands.items[0]);
    if (path_is_image(cli->operands.items[0]))
        return FAIL(err, STATUS_USAGE,
                    "%s is an image, where a kernel was expected" REMEDY
                    "the kernel comes first: ptxrun run KERNEL IN -o OUT",
                    cli->operands.items[0]);
    if (!gather_inputs(&job, err) ||
        (cli->expect && !judged_result(cli, true) && !FAIL_MEMORY(err)))
        return false;
    bool ok = startup(cli, &job.inputs, err) && run_plan(&job.run, &job.inputs, err) &&
              results_resolve(&job.run, &cli->results, err) &&
              (cli->explain || (run_launch(&job.run, err) && results_fetch(&cli->results, err)));
    run_free(&job.run);
    shutdown_device(cli, &job.run.printed,
                    string_index("-", job.files.items, job.files.count) >= 0);
    if (!ok)
        return false;
    present_stages(cli, &job.run, !cli->explain);
    if (cli->explain) {
        present_explanation(cli, &job.run);
        return true;
    }
    if (!files_finish(&job.outputs, stage_outputs(&job, err), err))
        return false;
    warn_if_nothing_is_kept(&job);
    describe_outputs(cli);
    present_tables(cli);
    if (cli->expect)
        verdict_report(cli, &job.verdict);
    return true;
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
                "  ptxrun run blur.cu in.png --expect golden.png --tolerance 1\n",
    .run = run,
};
