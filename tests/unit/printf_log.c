// A card's printf, without the card: ptx/vprintf.ptx fills its log on the CPU device.
#include "loaded_kernel.h"

#include "compile/assets.h"
#include "device/gpu/context.h"
#include "device/printf_format.h"

#include <stdio.h>

enum { ROOM = 4096, SHARE = 64 };

// Each thread has SHARE bytes of `given` for its arguments, and the format comes after them all.
static const char kernel_text[] =
    ".version 5.0\n.target sm_20\n.address_size 64\n"
    ".extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 a);\n"
    ".global .align 8 .b8 given[4096], log[4096];\n.global .u32 returned;\n"
    ".entry k() { .reg .b64 a; .reg .b32 t; .param .b64 format, arguments; .param .b32 r;\n"
    "cvta.global.u64 a, given; mov.u32 t, %ntid.x; mad.wide.u32 a, t, 64, a;\n"
    "st.param.b64 [format], a;\n"
    "cvta.global.u64 a, given; mov.u32 t, %tid.x; mad.wide.u32 a, t, 64, a;\n"
    "st.param.b64 [arguments], a;\n"
    "call (r), vprintf, (format, arguments);\n"
    "ld.param.b32 t, [r]; st.global.u32 [returned], t; }";

typedef struct {
    Loaded loaded;
    Memory given, log, state, returned;
    Gpu gpu;
    Notes notes;
} Rig;

static Memory variable(Rig *rig, const char *symbol, uint32_t size) {
    MemoryLayout layout = {.name = symbol,
                           .kind = MEMORY_VARIABLE,
                           .format = {SAMPLE_U8, 1},
                           .extent = {size, 1, 1},
                           .symbol = symbol};
    Memory memory;
    assert_ok(memory_create(rig->loaded.queue, rig->loaded.module, &layout, &memory, &err));
    return memory;
}

static void rig_open(Rig *rig) {
    *rig = (Rig){.notes.arena = &arena};
    PtxModule plain;
    assert_ok(ptx_parse(&arena, "k.ptx", kernel_text, &plain, &err));
    const char *ptx = ptx_replace_printf(&arena, &plain, kernel_text, asset_text("vprintf.ptx"));
    loaded_open(&rig->loaded, ptx);
    rig->given = variable(rig, "given", ROOM);
    rig->log = variable(rig, "log", ROOM);
    rig->state = variable(rig, "__ptxrun_log", 24);
    rig->returned = variable(rig, "returned", 4);
    rig->gpu.log = arena_alloc(&arena, MAX_PRINTED);
}

// Leaves the records where a card would have. Gives what printf returned.
static int record(Rig *rig, const char *format, const void *arguments, uint32_t threads,
                  uint64_t log_size) {
    char given[ROOM] = "";
    size_t size = (size_t)threads * SHARE;
    memcpy(given, arguments, size);
    snprintf(given + size, ROOM - size, "%s", format);
    uint64_t state[] = {rig->log.address, log_size, 8};
    Launch launch = {&rig->loaded.signature, .grid = {1, 1, 1}, .block = {threads, 1, 1},
                     .timeout = 60};
    double seconds;
    int returned;
    assert_ok(memory_write(rig->loaded.queue, &rig->given, given, &err) &&
              memory_write(rig->loaded.queue, &rig->state, state, &err) &&
              memory_write(rig->loaded.queue, &rig->log, rig->gpu.log, &err) &&
              queue_launch(rig->loaded.queue, rig->loaded.module, &launch, &seconds, &err) &&
              memory_read(rig->loaded.queue, &rig->log, rig->gpu.log, &err) &&
              memory_read(rig->loaded.queue, &rig->returned, &returned, &err));
    return returned;
}

static const char *play(Rig *rig, bool has_ended_well) {
    Text printed = {.arena = &arena};
    Launch launch = {.printed = &printed, .notes = &rig->notes};
    assert_true(gpu_log_finish(&rig->gpu, &launch, has_ended_well));
    return text_string(&printed);
}

#define LOW_HIGH(low, high) ((uint32_t)(low) | (uint64_t)(high) << 32)

TEST(each_conversion_takes_its_own_argument) {
    Rig rig;
    rig_open(&rig);
    // A string among the arguments is the format itself, from that byte on.
    const uint64_t self = rig.given.address + SHARE, one_and_a_half = 0x3ff8000000000000;
    const struct {
        const char *format, *expected;
        int count;
        uint64_t arguments[SHARE / 8];
    } cases[] = {
        {"", "", 0, {0}},
        {"8 bytes.", "8 bytes.", 0, {0}},
        {"100%% %y%5*%", "100% %y%5*%", 0, {0}},
        {"%d %lld %c", "-1 -2 z", 3, {LOW_HIGH(-1, 9), (uint64_t)-2, 'z'}},
        {"%hd %hhu %lc%i", "4464 1 a7", 4, {LOW_HIGH(70000, 257), LOW_HIGH('a', 7)}},
        {"%zu %jx %to", "4294967296 100000000 40000000000", 3, {1LL << 32, 1LL << 32, 1LL << 32}},
        {"%X %+-#6.2f|%p", "AB +1.50 |0x10", 3, {0xab, one_and_a_half, 16}},
        {"% 05d %*.*e", " 0042   1.5e+00", 4, {LOW_HIGH(42, 9), 1, one_and_a_half}},
        {"%s %s %u, and more", "and more (null) 5, and more", 3, {self + 10, 0, 5}},
        {"%.2s %.*s %.*s|", "%. %.2 s||", 5, {self, 3, self, (uint32_t)-1, self + 13}},
        {"%*s%.s%.0s", "0s  ", 4, {(uint32_t)-4, self + 8, 1, 1}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int count = record(&rig, cases[i].format, cases[i].arguments, 1, ROOM);
        assert_string_equal(play(&rig, true), cases[i].expected);
        assert_int_equal(count, cases[i].count);
    }
    assert_int_equal(rig.notes.list.count, 0);
    loaded_close(&rig.loaded);
}

TEST(lanes_print_in_order_whatever_their_records_take) {
    Rig rig;
    rig_open(&rig);
    const char *format = "%d %.*s, which is long\n";
    uint64_t arguments[40][SHARE / 8] = {0};
    Text expected = {.arena = &arena};
    for (unsigned i = 0; i < COUNT_OF(arguments); i++) {
        arguments[i][0] = LOW_HIGH(i, i * 7 % 20);
        arguments[i][1] = rig.given.address + sizeof arguments;
        text_printf(&expected, "%u %.*s, which is long\n", i, (int)(i * 7 % 20), format);
    }
    record(&rig, format, arguments, COUNT_OF(arguments), ROOM);
    assert_string_equal(play(&rig, true), text_string(&expected));
    loaded_close(&rig.loaded);
}

// Each of these records takes three words, after the log's first.
static const uint64_t digits[4][SHARE / 8] = {{1}, {2}, {3}, {4}};

TEST(a_full_log_keeps_its_start_and_warns) {
    Rig rig;
    rig_open(&rig);
    record(&rig, "%d", digits, 4, 8 + 4 * 24);
    assert_string_equal(play(&rig, true), "1234");
    assert_int_equal(rig.notes.list.count, 0);
    for (uint64_t size = 8 + 3 * 24; size < 8 + 4 * 24; size += 8) {
        rig.notes.list.count = 0;
        record(&rig, "%d", digits, 4, size);
        assert_string_equal(play(&rig, true), "123");
        assert_int_equal(rig.notes.list.count, 1);
    }
    loaded_close(&rig.loaded);
}

TEST(records_that_a_fault_cut_short_are_passed_over) {
    Rig rig;
    rig_open(&rig);
    record(&rig, "%d", digits, 4, ROOM);
    memset(rig.gpu.log + 1, 0, 24);
    rig.gpu.log[1 + 2 * 3] = 0;
    assert_string_equal(play(&rig, false), "24");
    assert_string_equal(play(&rig, false), "");
    loaded_close(&rig.loaded);
}

RUN_TESTS(CASE(each_conversion_takes_its_own_argument),
          CASE(lanes_print_in_order_whatever_their_records_take),
          CASE(a_full_log_keeps_its_start_and_warns),
          CASE(records_that_a_fault_cut_short_are_passed_over))
