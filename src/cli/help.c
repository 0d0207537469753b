#include "cli/help.h"

#include <string.h>

enum { PAGE_WIDTH = 96, HELP_COLUMN = 28 };

const char *help_heading(OptionGroup group) {
    static const char *const headings[GROUP_COUNT] = {
        "Output",  "Arguments and samplers", "Launch", "Loops", "Kernel and compiler", "Comparison",
        "Folders", "Device and limits",      "General"};
    return headings[group];
}

const char *help_spelling(Arena *arena, const Option *option) {
    return arena_printf(arena, "%s%s%s%s%s", option->name, option->alias ? ", " : "",
                        option->alias ? option->alias : "", option->value ? " " : "",
                        option->value ? option->value : "");
}

static void put_wrapped(Text *out, const char *words, size_t indent) {
    for (size_t column = indent; *words; words += strspn(words, " ")) {
        size_t length = strcspn(words, " ");
        if (column > indent && column + 1 + length > PAGE_WIDTH) {
            text_printf(out, "\n%*s", (int)indent, "");
            column = indent;
        }
        text_printf(out, "%s%.*s", column > indent ? " " : "", (int)length, words);
        column += length + (column > indent);
        words += length;
    }
    text_putc(out, '\n');
}

static void put_option(Text *out, const Option *option) {
    const char *head = arena_printf(out->arena, "  %s", help_spelling(out->arena, option));
    if (strlen(head) + 2 > HELP_COLUMN)
        text_printf(out, "%s\n%*s", head, HELP_COLUMN, "");
    else
        text_printf(out, "%-*s", HELP_COLUMN, head);
    put_wrapped(out, option->help, HELP_COLUMN);
}

static void put_command(Text *out, const Command *command) {
    text_printf(out, "Usage: ptxrun %s %s\n\n", command->name, command->usage);
    put_wrapped(out, command->description, 0);
    for (OptionGroup group = 0; group < GROUP_COUNT; group++) {
        size_t shown = 0;
        for (const Option *option = options; option < options + option_count; option++) {
            if (option->group != group || !(option->commands & command->bit))
                continue;
            if (!shown++)
                text_printf(out, "\n%s:\n", help_heading(group));
            put_option(out, option);
        }
    }
    text_printf(out, "\nExamples:\n%s", command->examples);
}

void help_write(Text *out, const Command *command) {
    if (command) {
        put_command(out, command);
        return;
    }
    text_puts(out, "Usage: ptxrun COMMAND [ARGUMENTS]\n\nRuns CUDA kernels on images, with no "
                   "host code; and whole CUDA programs, with no nvcc.\n\nCommands:\n");
    for (size_t i = 0; i < command_count; i++)
        text_printf(out, "  %-9s %s\n", commands[i].name, commands[i].summary);
    text_puts(
        out,
        "\nExamples:\n"
        "  ptxrun copy in.png out.png\n"
        "  ptxrun run blur.cu in.png -o out.png --arg sigma=2\n"
        "  ptxrun exec main.cu -- in.png out.png\n"
        "  ptxrun compare out.png golden.png --diff diff.png\n\n"
        "Exit codes: 0 done; 1 images differ; 2 wrong usage or a bad file; 3 the kernel does not "
        "compile\n"
        "or load; 4 it faulted or timed out; 5 the driver, GPU or NVRTC is missing or failed.\n\n"
        "'ptxrun COMMAND --help' lists a command's options. '-' is standard input or output, and "
        "@FILE\n"
        "reads more arguments from a file.\n");
}
