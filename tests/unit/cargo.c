// Which arithmetic a dry run may leave out.
#include "unit.h"

#include "analysis/cargo.h"

// One character for each of the body's instructions, which come after a load into `v`: x for cargo.
// "steers" if the load may steer the thread.
static void expect(const char *body, const char *wanted) {
    PtxModule module;
    const char *text = arena_printf(
        &arena,
        ".version 7.0\n.target sm_75\n.address_size 64\n.func f() { ret; }\n"
        ".entry k(.param .u64 image) { .reg .b64 a, b; .reg .b32 v, w, i; .reg .pred p;\n"
        ".shared .b32 tile; ld.param.u64 a, [image]; ld.global.u32 v, [a];\n%s }",
        body);
    assert_ok(ptx_parse(&arena, "k.ptx", text, &module, &err));
    const PtxFunction *kernel = module.functions.items[1];
    const bool *cargo = cargo_find(&arena, kernel);
    char found[16] = {0};
    for (size_t i = 2; cargo && i < kernel->instructions.count; i++)
        found[i - 2] = cargo[i] ? 'x' : '.';
    assert_string_equal(cargo ? found : "steers", wanted);
}

TEST(arithmetic_on_the_way_to_a_store_is_cargo) {
    expect("add.u32 w, v, 1; add.u64 b, a, 4; st.global.u32 [b], w;", "x..");
    expect("setp.eq.u32 p, v, 0; @p mov.u32 w, 1; st.global.u32 [a], w;", "xx.");
    expect("L: add.u32 w, w, i; mov.u32 i, v; bra L;", "xx.");
}

TEST(data_that_reaches_anything_else_steers) {
    expect("setp.eq.u32 p, v, 0; @p bra L; L: ret;", "steers");
    expect("setp.eq.u32 p, v, 0; @p st.global.u32 [a], 1;", "steers");
    expect("setp.eq.u32 p, v, 0; selp.b64 b, a, 0, p; st.global.u32 [b], 1;", "steers");
    expect("L: ld.global.u32 w, [b]; cvt.u64.u32 b, v; bra L;", "steers");
    expect("st.shared.u32 [tile], v;", "steers");
    expect("add.cc.u32 w, v, 1; addc.u32 i, 0, 0;", "steers");
    expect("call f;", "steers");
}

RUN_TESTS(CASE(arithmetic_on_the_way_to_a_store_is_cargo),
          CASE(data_that_reaches_anything_else_steers))
