// Compiled kernels against the interpreter, bit for bit, with each width of vector that this
// processor has. PTXRUN_TEST_SEEDS=FIRST,COUNT runs other random kernels.
#include "loaded_kernel.h"
#include "random_kernel.h"

#include "base/file.h"
#include "device/cpu/direct.h"

#include <math.h>
#include <stdlib.h>

// Generated code is not sanitized, so one width is enough there.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { WIDTHS = 1 };
#else
enum { WIDTHS = 3 };
#endif

enum { THREADS = 256, SEEDS = 14 };

// So many blocks are taken two at a time, and some pairs straddle rows.
enum { WIDE_GRID = 173, GRID_ROWS = 3 };

typedef struct {
    Loaded loaded;
    uint8_t *in, *out, *expected;
    struct {
        uint64_t in, out, number, view;
    } given;
    uint32_t grid, rows, block[3];
    uint64_t seed; // of what `out` starts with, or 0 for zeroes
    unsigned faults;
    bool has_joined; // in its last launch
} Rig;

// 0 is the best there is, and the others are AVX2, 128 bits, and AVX-512 with no byte shuffles.
static void choose_width(unsigned width) {
    setenv("PTXRUN_NO_AVX512", width == 1 ? "1" : "", 1);
    setenv("PTXRUN_PORTABLE", width == 2 ? "1" : "", 1);
    setenv("PTXRUN_NO_VBMI", width == 3 ? "1" : "", 1);
}

// Each word is an edge of the integers, the floats or the doubles' upper words; a plain float; or
// any bits.
static void fill(uint8_t *bytes, size_t size, uint64_t seed) {
    static const uint32_t edges[] = {
        0,          0,          1,          2,          31,         32,         64,
        255,        0x7fff,     0x8000,     0xffff,     0x7fffff,   0x800000,   0x3f000000,
        0x3f800000, 0x3fc00000, 0x40200000, 0x42fc0000, 0x43150000, 0x4f000000, 0x4f800000,
        0x7e800001, 0x7f7fffff, 0x7f800000, 0x7f800001, 0x7fc00000, 0x7fffffff, 0x3ff00000,
        0x41e00000, 0x41f00000, 0x7ff00000, 0x7ff00001, 0x7ff80000};
    for (size_t i = 0; i < size; i += sizeof(uint32_t)) {
        uint32_t word = random_next(&seed), kind = random_next(&seed) % 4;
        if (kind < 2)
            word = edges[word % COUNT_OF(edges)] | (word & 0x80000000);
        else if (kind == 2)
            word = (word & 0x87ffffff) + 0x3c000000;
        memcpy(bytes + i, &word, sizeof word);
    }
}

static uint8_t *memory_add(Rig *rig, const char *name, uint32_t size, uint64_t *address) {
    MemoryLayout layout = {
        .name = name, .format = {SAMPLE_U8, 1}, .extent = {size, 1, 1}, .pitch = size};
    Memory memory;
    assert_ok(memory_create(rig->loaded.queue, NULL, &layout, &memory, &err));
    *address = memory.address;
    return cpu_bytes(rig->loaded.queue, memory.address, size);
}

static void rig_open(Rig *rig, const char *ptx, uint64_t seed) {
    *rig = (Rig){.grid = BLOCKS, .rows = 1, .block = {THREADS, 1, 1}};
    loaded_open(&rig->loaded, ptx);
    rig->in = memory_add(rig, "in", INPUT_SIZE, &rig->given.in);
    fill(rig->in, INPUT_SIZE, seed);
}

// Gives the fault's message, or "".
static const char *launch(Rig *rig, const char *mode, size_t size) {
    Notes notes = {.arena = &arena};
    Launch own = {.signature = &rig->loaded.signature,
                  .grid = {rig->grid, rig->rows, 1},
                  .block = {rig->block[0], rig->block[1], rig->block[2]},
                  .parameters = {(const uint8_t *)&rig->given, sizeof rig->given},
                  .timeout = 600,
                  .notes = &notes};
    setenv("PTXRUN_CPU", mode, 1);
    memset(rig->out, 0, size);
    if (rig->seed)
        fill(rig->out, size, rig->seed);
    Error fault = {0};
    require(queue_launch(rig->loaded.queue, rig->loaded.module, &own, &(double){0}, &fault) ||
                fault.status == STATUS_FAULT,
            "%s", fault.message);
    bool ran_compiled = notes.list.count && strstr(notes.list.items->text, "ran compiled");
    require(ran_compiled == string_is(mode, "compile"), "%s: the wrong code ran", mode);
    rig->has_joined = ran_compiled && strstr(notes.list.items->text, "joined");
    return arena_printf(&arena, "%s%s", fault.message, fault.remedy);
}

static void output_add(Rig *rig, uint32_t size) {
    rig->out = memory_add(rig, "out", size, &rig->given.out);
    rig->expected = arena_alloc(&arena, size);
}

// After a fault, later blocks may have run or not, so only a single block's memory is compared.
static void compare(Rig *rig, uint32_t size, const char *what) {
    if (!rig->out)
        output_add(rig, size);
    const char *told = launch(rig, "interpret", size);
    memcpy(rig->expected, rig->out, size);
    const char *retold = launch(rig, "compile", size);
    require(string_is(told, retold), "%s: '%s' became '%s'", what, told, retold);
    rig->faults += *told != 0;
    bool is_written = *told;
    for (size_t i = 0; i < size && (!*told || rig->grid == 1); i += sizeof(uint32_t)) {
        uint32_t wanted, got;
        memcpy(&wanted, rig->expected + i, sizeof wanted);
        memcpy(&got, rig->out + i, sizeof got);
        require(wanted == got, "%s: at byte %zu, %08x became %08x", what, i, wanted, got);
        is_written |= wanted != 0;
    }
    require(is_written, "%s wrote nothing", what);
}

// Gives whether it faulted.
static bool compare_random(uint64_t seed) {
    static const uint32_t blocks[][3] = {
        {THREADS, 1, 1}, {16, 16, 1}, {7, 13, 1}, {32, 2, 1}, {8, 12, 1}, {16, 5, 1}, {70, 1, 1},
        {20, 12, 1},     {9, 7, 3},   {16, 3, 5}, {33, 3, 1}, {64, 2, 2}, {12, 12, 1}};
    Rig rig;
    bool may_fault = seed % 4 == 3;
    choose_width(seed % 16 == 9 ? 2 : seed % 6 == 2 ? 3 : seed % 3 == 1);
    rig_open(&rig, random_kernel(seed, may_fault), seed);
    memcpy(rig.block, blocks[seed % COUNT_OF(blocks)], sizeof rig.block);
    uint32_t each = AREA + rig.block[0] * rig.block[1] * rig.block[2] * RECORD;
    output_add(&rig, (may_fault ? 1 : WIDE_GRID * GRID_ROWS) * each);
    for (size_t i = 0; i < 4; i++) {
        bool is_wide = !may_fault && i == seed / 4 % 4;
        rig.grid = may_fault ? 1 : is_wide ? WIDE_GRID : BLOCKS;
        rig.rows = is_wide ? GRID_ROWS : 1;
        rig.given.number = i;
        fill(rig.in, INPUT_SIZE, seed + i);
        compare(&rig, rig.grid * rig.rows * each,
                arena_printf(&arena, "seed %ju, launch %zu", (uintmax_t)seed, i));
    }
    require(may_fault || !rig.faults, "seed %ju has a fault", (uintmax_t)seed);
    loaded_close(&rig.loaded);
    return rig.faults;
}

// Gives how many of them faulted, or 1 if the seeds were chosen.
static unsigned for_each_seed(bool (*compare_one)(uint64_t)) {
    const char *given = getenv("PTXRUN_TEST_SEEDS");
    char *rest = NULL;
    uint64_t first = given ? strtoull(given, &rest, 10) : 0,
             count = given && *rest ? strtoull(rest + 1, NULL, 10) : SEEDS;
    unsigned faults = 0;
    for (uint64_t seed = first; seed < first + count; seed++) {
        faults += compare_one(seed);
        arena_free(&arena);
    }
    return given ? 1 : faults;
}

TEST(random_kernels_agree) {
    require(for_each_seed(compare_random), "%s", "no kernel faulted");
}

// The last grid is tall enough for a turn to take several blocks, and to straddle rows of them.
static bool compare_lone(uint64_t seed) {
    static const uint32_t blocks[][3] = {{16, 4, 1}, {20, 3, 1}, {8, 2, 2}, {1, 1, 1}, {3, 5, 1},
                                         {50, 1, 1}, {1, 40, 1}, {7, 1, 1}, {33, 2, 1}};
    const uint32_t *block = blocks[seed % COUNT_OF(blocks)];
    size_t column = seed % COUNT_OF(columns);
    bool may_fault = seed % 4 == 1;
    Rig rig;
    choose_width(seed % 11 == 10 ? 2 : seed % 5 == 4);
    rig_open(&rig, lone_kernel(seed, may_fault, columns[column].text, block[0]), seed);
    memcpy(rig.block, block, sizeof rig.block);
    uint32_t each = block[0] * block[1] * block[2] * RECORD, widest = 250 / block[0],
             tallest = 1000 / widest;
    output_add(&rig, widest * tallest * each);
    for (uint32_t i = 0; i < 3; i++) {
        rig.grid = i ? widest + 1 - i : 2;
        rig.rows = i == 2 ? tallest : 3;
        rig.given.number = i;
        const char *what = arena_printf(&arena, "seed %ju, launch %u", (uintmax_t)seed, i);
        compare(&rig, rig.grid * rig.rows * each, what);
        // With one column in a block, only a lane's own number can tell.
        bool joins =
            block[0] == 1 ? !strstr(columns[column].text, "laneid") : columns[column].joins;
        require(rig.has_joined == joins, "%s: joined is %d", what, rig.has_joined);
    }
    require(may_fault || !rig.faults, "seed %ju has a fault", (uintmax_t)seed);
    loaded_close(&rig.loaded);
    return rig.faults && rig.has_joined;
}

TEST(joined_blocks_agree) {
    require(for_each_seed(compare_lone), "%s", "no joined kernel faulted");
}

// Joined, the second block's first row would fault before the first block's last.
TEST(a_fault_in_joined_blocks_is_the_first_blocks) {
    Author *a = &(Author){.text.arena = &arena};
    say_head(a);
    say(a, "%s",
        "cvta.to.global.u64 out,out; mad.lo.s32 id,%ctaid.x,%ntid.x,%tid.x; "
        "mad.lo.s32 t,%tid.y,3,id; mad.wide.u32 at,t,4,out; st.global.b32 [at],id; ret; }");
    Rig rig;
    choose_width(0);
    rig_open(&rig, text_string(&a->text), 0);
    rig.block[0] = rig.block[1] = 8;
    compare(&rig, 80, "a store");
    assert_true(rig.has_joined);
    assert_non_null(strstr(launch(&rig, "compile", 80), "(thread 5,5,0 of block 0,0,0)"));
    loaded_close(&rig.loaded);
}

// Through a second pointer to the same buffer, or through a texture over it.
TEST(blocks_that_read_what_is_written_are_not_joined) {
    static const char *const reads[] = {
        "cvta.to.global.u64 in,in; mad.wide.u32 at,id,4,in; ld.global.b32 r0,[at+1024]",
        "add.s32 t,id,256; tex.1d.v4.u32.s32 {r0,r1,r2,r3},[handle,{t}]"};
    for (size_t i = 0; i < COUNT_OF(reads); i++) {
        Author *a = &(Author){.text.arena = &arena};
        say_head(a);
        say(a, "%s; %s", "mad.lo.s32 id,%ctaid.x,%ntid.x,%tid.x", reads[i]);
        say(a, "cvta.to.global.u64 out,out; mad.wide.u32 row,id,4,out; st.global.b32 [row],r0; "
               "ret; }");
        Rig rig;
        choose_width(0);
        rig_open(&rig, text_string(&a->text), 0);
        rig.block[0] = 20;
        rig.seed = 1;
        output_add(&rig, 2048);
        for (int is_shared = 0; is_shared < 2; is_shared++) {
            rig.given.in = is_shared ? rig.given.out + 64 : rig.given.in;
            DirectView view = {
                .address = rig.given.in,
                .layout = {.format = {SAMPLE_U32, 1}, .extent = {400, 1, 1}, .pitch = 1600}};
            assert_ok(cpu_view_make(rig.loaded.queue, &view, &rig.given.view, &err));
            compare(&rig, 2048, reads[i]);
            assert_int_equal(rig.has_joined, !is_shared);
        }
        assert_int_equal(rig.faults, 0);
        loaded_close(&rig.loaded);
    }
}

// The second pointer is the first, lies just after it, or lies beyond its tally.
static bool compare_counting(uint64_t seed) {
    static const uint32_t apart[] = {0, 8, 3 << 17};
    Rig rig;
    bool has_one_block = seed % 3;
    choose_width(seed % 5 == 4);
    rig_open(&rig, counting_kernel(seed, has_one_block), seed);
    rig.grid = has_one_block ? 1 : WIDE_GRID;
    rig.rows = has_one_block ? 1 : GRID_ROWS;
    rig.block[0] = 70;
    rig.seed = seed + 1;
    output_add(&rig, 1 << 20);
    for (size_t i = 0; i < COUNT_OF(apart); i++) {
        rig.given.view = rig.given.out + apart[i];
        compare(&rig, 1 << 20, arena_printf(&arena, "seed %ju, launch %zu", (uintmax_t)seed, i));
    }
    assert_int_equal(rig.faults, 0);
    loaded_close(&rig.loaded);
    return false;
}

TEST(counting_kernels_agree) {
    for_each_seed(compare_counting);
}

// So many atomics make the interpreter's next loop nap, and that one is inside the call.
TEST(a_call_after_many_atomics_runs_to_its_end) {
    Author *a = &(Author){.text.arena = &arena};
    say_start(a);
    say(a, "mov.b32 n0,0; top: red.add.u32 [any_tile],1; add.s32 n0,n0,1");
    say(a, "setp.lt.u32 q,n0,300; @q bra top; add.s32 t,place,%d", 7 << 20);
    say(a, "{ .param .b32 x; .param .b32 y; st.param.b32 [x],t; call (y),twist,(x)");
    say(a, "ld.param.b32 r0,[y]; } mad.wide.u32 at,place,4,out; st.global.b32 [at],r0; ret; }");
    Rig rig;
    choose_width(0);
    rig_open(&rig, text_string(&a->text), 0);
    compare(&rig, BLOCKS * THREADS * 4, "the call's result");
    assert_int_equal(*(uint32_t *)rig.out, 7);
    loaded_close(&rig.loaded);
}

// Dividends lie on each side of the divisor's multiples, where a reciprocal would go wrong.
TEST(one_divisor_divides_as_c_does) {
    enum { ALL = BLOCKS * THREADS };
    static const uint32_t divisors[] = {
        0,     1,          2,          3,          7,          49,         256,        3840,
        65537, 0x40000000, 0x7fffffff, 0x80000000, 0x80000001, 0xfffffff9, 0xfffffffe, 0xffffffff};
    Author *a = &(Author){.text.arena = &arena};
    say_start(a);
    say(a, "mad.wide.u32 at,place,4,in; ld.global.b32 t,[at]; div.u32 r0,t,passes; rem.u32 "
           "r1,t,passes");
    say(a, "div.s32 r2,t,passes; rem.s32 r3,t,passes; mad.wide.u32 at,place,16,out");
    say(a, "st.global.v4.b32 [at],{r0,r1,r2,r3}; ret; }");
    for (unsigned width = 0; width < WIDTHS; width++) {
        Rig rig;
        choose_width(width);
        rig_open(&rig, text_string(&a->text), 0);
        uint32_t *in = (uint32_t *)rig.in;
        for (size_t i = 0; i < COUNT_OF(divisors); i++) {
            uint32_t by = divisors[i];
            rig.given.number = by;
            fill(rig.in, INPUT_SIZE, i);
            for (uint32_t j = 0; by && j < ALL / 2; j++)
                in[j] = (j % 2 ? in[j] / by * by : 0 - in[j] / 2 / by * by) + j % 3 - 1;
            compare(&rig, ALL * 16, arena_printf(&arena, "dividing by %u", by));
            for (size_t j = 0; by && j < ALL; j++) {
                int64_t top = (int32_t)in[j], bottom = (int32_t)by;
                const uint32_t wanted[] = {in[j] / by, in[j] % by, (uint32_t)(top / bottom),
                                           (uint32_t)(top % bottom)};
                assert_memory_equal(rig.out + j * sizeof wanted, wanted, sizeof wanted);
            }
        }
        loaded_close(&rig.loaded);
    }
}

// Each reads registers 1 to 3 and sets register 0, which is then stored in a row of its own.
static void say_computation(Author *a, const char *line, size_t row, unsigned threads) {
    unsigned next = 0;
    char kind = line[strcspn(line, "RHDP")];
    for (const char *at = line; *at; at++)
        if (strchr("RHDP#", *at))
            text_printf(&a->text, "%c%u", *at == '#' ? 'u' : *at - 'A' + 'a',
                        next++ ? 1 + next % 3 : 0);
        else
            text_putc(&a->text, *at);
    text_puts(&a->text, ";\n");
    if (kind == 'P')
        say(a, "selp.b32 r0,1,2,p0"), kind = 'R';
    say(a, "st.global.b%s [at+%zu],%c0",
        kind == 'R'   ? "32"
        : kind == 'H' ? "16"
                      : "64",
        row * threads * 8, kind - 'A' + 'a');
}

static void compare_computations(size_t first, size_t end) {
    enum { GRID = 8, ALL = GRID * THREADS };
    Author *a = &(Author){.text.arena = &arena};
    say_start(a);
    for (unsigned i = 1; i < 4; i++) {
        say(a, "mad.wide.u32 at,place,8,in; ld.global.u64 d%u,[at+%u]", i, (i - 1) * ALL * 8);
        say(a, "mov.b64 {t,r%u},d%u; cvt.u16.u32 h%u,t; setp.lt.s16 p%u,h%u,0", i, i, i, i, i);
        say(a, "and.b32 u%u,t,0x1007f", i);
    }
    say(a, "mad.wide.u32 at,place,8,out");
    for (size_t i = first; i < end; i++)
        if (!strstr(computations[i], "},") && !strchr(computations[i], ';'))
            say_computation(a, computations[i], i - first, ALL);
    say(a, "ret; }");
    Rig rig;
    rig_open(&rig, text_string(&a->text), 0);
    rig.grid = GRID;
    for (uint64_t seed = 0; seed < 8; seed++) {
        fill(rig.in, INPUT_SIZE, seed);
        compare(&rig, (uint32_t)(end - first) * ALL * 8,
                arena_printf(&arena, "rows of %d bytes from computation %zu", ALL * 8, first));
    }
    loaded_close(&rig.loaded);
}

static void compare_instructions(unsigned width) {
    enum { AT_ONCE = 50 };
    choose_width(width);
    for (size_t i = 0; i < COUNT_OF(computations); i += AT_ONCE)
        compare_computations(i, MIN(i + AT_ONCE, COUNT_OF(computations)));
}

TEST(each_instruction_agrees) {
    for (unsigned width = 0; width < MIN(WIDTHS, 2); width++)
        compare_instructions(width);
}

// It compiles for a minute.
TEST(each_portable_instruction_agrees) {
    if (!environment_get("PTXRUN_TEST_LARGE"))
        skip();
    compare_instructions(2);
}

// Every 4099th float, from `number` on, goes through each, and each thread sums the results.
TEST(approximate_functions_agree) {
    static const char *const names[] = {"ex2.approx.ftz", "ex2.approx", "lg2.approx",
                                        "rsqrt.approx",   "sin.approx", "cos.approx"};
    Author *a = &(Author){.text.arena = &arena};
    say_start(a);
    say(a, "mad.lo.s32 n0,place,%u,passes; mov.b32 r1,0; mov.b32 n1,0; top:", 4099U);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        say(a, "%s.f32 r0,n0; mad.lo.s32 r1,r1,31,r0", names[i]);
    say(a, "add.s32 n0,n0,%u; add.s32 n1,n1,1; setp.lt.u32 q,n1,1364; @q bra top",
        4099U * BLOCKS * THREADS);
    say(a, "mad.wide.u32 at,place,4,out; st.global.b32 [at],r1; ret; }");
    for (unsigned width = 0; width < WIDTHS; width++) {
        Rig rig;
        choose_width(width);
        rig_open(&rig, text_string(&a->text), 0);
        rig.given.number = (uint64_t)1000 * width;
        compare(&rig, BLOCKS * THREADS * 4, "a sum");
        loaded_close(&rig.loaded);
    }
}

// Coordinates fall on and between texels, near the texture and far from it.
static void fill_coordinates(Rig *rig, uint64_t seed, float side) {
    for (size_t i = 0; i < (size_t)2 * BLOCKS * THREADS; i++) {
        uint32_t word = random_next(&seed);
        float x = (float)word * 0x1p-32F * 5 - 2;
        x = i / 64 % 4 == 1 ? (x + 2) / 5.2F : x;
        x = (i / 64 % 3 ? x : roundf(x * 1024) / 1024) * side;
        // Some warps read along a row, which may start or end outside.
        size_t row = i / 256, place = i % 2 ? row * 7 + 1 : i / 2 % 32 + row * 2;
        if (i / 64 % 4 == 2)
            x = (float)place - 0.75F + x / side / 16;
        if (i % 200 > 1)
            memcpy(rig->in + i * sizeof x, &x, sizeof x);
    }
}

static void compare_view(Rig *rig, DirectView view, uint64_t seed) {
    Memory texels;
    view.layout.pitch = view.layout.extent.width * format_size(view.layout.format);
    assert_ok(memory_create(rig->loaded.queue, NULL, &view.layout, &texels, &err));
    view.address = texels.address;
    size_t size = memory_size(&view.layout);
    uint8_t *bytes = cpu_bytes(rig->loaded.queue, view.address, size);
    fill(bytes, size, seed);
    // One rare float sends a whole warp to the interpreter.
    for (size_t i = 3; view.layout.format.type == SAMPLE_F32 && i < size; i += 4)
        bytes[i] = i % 4000 == 3 ? bytes[i] : (uint8_t)((bytes[i] & 0x83) | 0x40);
    assert_ok(cpu_view_make(rig->loaded.queue, &view, &rig->given.view, &err));
    compare(rig, BLOCKS * THREADS * 16, arena_printf(&arena, "view %ju", (uintmax_t)seed));
}

static void open_fetching(Rig *rig, const char *fetch) {
    Author *a = &(Author){.text.arena = &arena};
    say_start(a);
    say(a, "mad.wide.u32 at,place,8,in; ld.global.v2.u32 {n0,n1},[at]; %s", fetch);
    say(a, "mad.wide.u32 at,place,16,out; st.global.v4.b32 [at],{r0,r1,r2,r3}; ret; }");
    rig_open(rig, text_string(&a->text), 0);
}

static const Format formats[] = {{SAMPLE_U8, 1},  {SAMPLE_U8, 2},  {SAMPLE_U8, 4},  {SAMPLE_U16, 1},
                                 {SAMPLE_U16, 4}, {SAMPLE_F32, 1}, {SAMPLE_F32, 2}, {SAMPLE_F32, 4},
                                 {SAMPLE_I8, 4},  {SAMPLE_U32, 1}};

TEST(fetches_agree) {
    for (unsigned width = 0; width < WIDTHS; width++) {
        Rig plane, line;
        choose_width(width);
        open_fetching(&plane, "tex.2d.v4.f32.f32 {r0,r1,r2,r3},[handle,{n0,n1}]");
        open_fetching(&line, "rem.s32 t,n0,2000; setp.gt.u32 q,place,99; @q mad.lo.s32 "
                             "t,%ctaid.x,160,place; tex.1d.v4.f32.s32 {r0,r1,r2,r3},[handle,{t}]");
        for (uint32_t i = 0; i < 32 * COUNT_OF(formats); i++) {
            DirectView view = {
                .sampler = {(Filter)(i & 1), (AddressMode)(i >> 1 & 3), i & 8, i & 16},
                .layout = {.name = "texels",
                           .kind = MEMORY_ARRAY,
                           .format = formats[i / 32],
                           .extent = {i % 7 ? 36 : 9000, i % 5 ? 29 : 1, 1},
                           .geometry = GEOMETRY_2D}};
            fill_coordinates(&plane, i, view.sampler.normalized ? 1 : 30);
            compare_view(&plane, view, i);
            view.layout.kind = MEMORY_LINEAR;
            if (i % 16 == 1)
                compare_view(&line, view, i);
        }
        loaded_close(&plane.loaded);
        loaded_close(&line.loaded);
    }
}

// One block writes rows, and scattered texels, and reads some back. The last surface is too small.
TEST(surfaces_agree) {
    static const uint32_t heights[] = {16, 16, 7};
    for (unsigned width = 0; width < WIDTHS; width++) {
        Rig rig;
        choose_width(width);
        open_fetching(&rig,
                      "shl.b32 n2,lane,2; shr.u32 n3,id,5; and.b32 t,n0,0x78; and.b32 n1,n1,7;"
                      "sust.b.2d.b32.trap [handle,{n2,n3}],{n0};"
                      "sust.b.2d.v2.b8.trap [handle,{t,n1}],{id,n0};"
                      "shl.b32 n2,lane,3; sust.b.2d.v2.b32.zero [handle,{n2,n1}],{id,n0};"
                      "suld.b.2d.v2.b32.trap {r0,r1},[handle,{t,n3}];"
                      "suld.b.2d.v2.b16.clamp {r2,r3},[handle,{n2,n1}]");
        rig.grid = 1;
        output_add(&rig, 8192);
        for (size_t i = 0; i < COUNT_OF(heights); i++) {
            DirectView view = {.is_surface = true,
                               .address = rig.given.out + 4096,
                               .layout = {.kind = MEMORY_ARRAY,
                                          .format = FORMAT_RGBA8,
                                          .extent = {i ? 40 : 64, heights[i], 1},
                                          .geometry = GEOMETRY_2D}};
            assert_ok(cpu_view_make(rig.loaded.queue, &view, &rig.given.view, &err));
            compare(&rig, 8192, "a surface");
        }
        assert_int_equal(rig.faults, 1);
        loaded_close(&rig.loaded);
    }
}

RUN_TESTS(CASE(random_kernels_agree), CASE(joined_blocks_agree),
          CASE(a_fault_in_joined_blocks_is_the_first_blocks),
          CASE(blocks_that_read_what_is_written_are_not_joined), CASE(counting_kernels_agree),
          CASE(a_call_after_many_atomics_runs_to_its_end), CASE(one_divisor_divides_as_c_does),
          CASE(each_instruction_agrees), CASE(each_portable_instruction_agrees),
          CASE(approximate_functions_agree), CASE(fetches_agree), CASE(surfaces_agree))
