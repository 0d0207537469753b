#include "cli/startup.h"

#include "base/file.h"
#include "base/threads.h"
#include "cli/parse.h"
#include "cli/report.h"
#include "image/image_file.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    DeviceChoice choice;
    Arena arena;
    Notes notes;
    Device *device;
    Error err;
} Opening;

static void open_device(void *context) {
    Opening *opening = context;
    opening->notes.arena = &opening->arena;
    if (!device_open(opening->choice, &opening->notes, &opening->device, &opening->err))
        opening->device = NULL;
}

static bool choose_device(const Cli *cli, DeviceChoice *choice, Error *err) {
    const char *name = cli->device ? cli->device : environment_get("PTXRUN_DEVICE");
    if (!device_choice_parse(name ? name : "auto", choice, err)) {
        error_prefix(err, cli->device ? "--device" : "PTXRUN_DEVICE");
        return false;
    }
    if (cli->chain.check && cli->device && choice->kind == DEVICE_GPU)
        return FAIL(err, STATUS_USAGE,
                    "--check runs on the CPU, which contradicts --device %s" REMEDY
                    "leave out one of them",
                    name);
    choice->kind = cli->chain.check ? DEVICE_CPU : choice->kind;
    return true;
}

static bool read_inputs(Cli *cli, Inputs *inputs, Error *err) {
    VEC_EACH (input, inputs)
        if (!image_read(&cli->arena, input->label, cli->chain.pixel_limit, &cli->notes,
                        &input->image, err))
            return false;
    return true;
}

static bool read_while_opening(Cli *cli, DeviceChoice choice, Inputs *inputs, Error *err) {
    Opening opening = {.choice = choice};
    // One stream needs one connection, and the default eight double the time to make a context.
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
    Task task;
    task_start(&task, open_device, &opening);
    bool ok = read_inputs(cli, inputs, err);
    task_wait(&task);
    cli->chain.device = opening.device;
    VEC_EACH (note, &opening.notes.list)
        if (ok)
            notes_add(&cli->notes, note->level, "%s", note->text);
    arena_free(&opening.arena);
    if (ok && !opening.device)
        *err = opening.err;
    return ok && opening.device && device_adopt(opening.device, err);
}

bool startup(Cli *cli, Inputs *inputs, Error *err) {
    Chain *chain = &cli->chain;
    DeviceChoice choice;
    if (!choose_device(cli, &choice, err) ||
        !(cli->explain ? read_inputs(cli, inputs, err)
                       : read_while_opening(cli, choice, inputs, err)))
        return false;
    if (chain->device) {
        json_string(&cli->json, "device", chain->device->id);
        json_string(&cli->json, "device_name", chain->device->name);
    }
    if (!chain_compile(&cli->arena, chain, &cli->notes, err))
        return false;
    VEC_EACH (stage, &chain->stages)
        if (!cli_apply_defaults(cli, stage, err))
            return false;
    report_notes(cli);
    return true;
}

void shutdown_device(Cli *cli, const Text *printed, bool stdout_is_taken) {
    if (cli->as_json)
        json_bytes(&cli->json, "printf", text_bytes(printed));
    else if (stdout_is_taken)
        fwrite(text_string(printed), 1, printed->length, stderr);
    else
        text_append(&cli->out, printed->data, printed->length);
    chain_unload(&cli->chain);
    device_close(&cli->chain.device);
}
