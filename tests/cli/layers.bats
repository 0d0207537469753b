#!/usr/bin/env bats
# The direction in which the source's folders may reach.

load ../helpers

@test "the source keeps its layers, and the check sees each way of breaking them" {
    cp -r "$ROOT/src" src
    "$ROOT/scripts/check-layers.sh" src
    echo '#include "plan/plan.h"' >src/image/a.c
    echo 'void f(void) { exit(1); }' >src/plan/b.c
    echo '#include "device/gpu/gpu.h"' >src/device/cpu/c.c
    mkdir src/other
    run -1 "$ROOT/scripts/check-layers.sh" src
    prints image/a.c plan/b.c cpu/c.c ./other
}

@test "the build has no writable data outside signal handling" {
    needs_command nm
    output=$("$ROOT/scripts/check-layers.sh" "$ROOT/src" "${BUILD:-$ROOT/build}")
    [[ $output != skipped:* ]] || skip "${output#skipped: }"
}

# A small source that keeps every rule.
tree() {
    mkdir -p src/{base,image,ptx,analysis,compile,device/{cpu,gpu},capture,plan,engine,report,jobs,cuda,cli,library}
    echo 'const char *const flags[] = {"-o", "--output", "-v", "-I", "--block", "--no-cache"};' >src/cli/options.c
}

passes() {
    run -0 "$ROOT/scripts/check-layers.sh" src "$@"
    prints_exactly
}

fails() { run -1 "$ROOT/scripts/check-layers.sh" src "$@"; }

@test "jobs may use report, which may use the engine, and not the other way" {
    tree
    echo '#include "report/b.h"' >src/jobs/a.c
    echo '#include "engine/c.h"' >src/report/b.c
    passes
    echo '#include "jobs/a.h"' >src/report/d.c
    echo '#include "report/b.h"' >src/engine/e.c
    echo '#include "cli/options.h"' >src/jobs/f.c
    fails
    prints "reaches the wrong way" report/d.c engine/e.c jobs/f.c
}

@test "a circle of includes is found, through headers and sources alike" {
    tree
    printf '#include "device/cpu/%s.h"\n' a b >src/device/cpu/a.c
    echo '#include "device/cpu/c.h"' >src/device/cpu/b.h
    passes
    echo '#include "device/cpu/a.h"' >src/device/cpu/c.c
    fails
    prints circle device/cpu/{a,b,c}
}

@test "Cli stays in cli" {
    tree
    echo 'Cli cli;' >src/cli/a.c
    echo 'Client client;' >src/jobs/a.c
    passes
    echo 'void f(const Cli *cli);' >src/jobs/b.h
    fails
    prints "Cli is used outside cli" jobs/b.h:1
}

@test "only cli spells a flag, though other programs' flags and kernels' comments may look alike" {
    tree
    cat >src/compile/a.c <<'END'
f("-I%s", "-I", "--no-cache", "--block-size", "-opt", "docker --gpus all"); // as for "--block"
f('"', i--, -o, '"', "raise ulimit -v", "run 'nvcc -ptx k.cu -o k.ptx'", "// ptxrun: --block 8");
/* a comment
   of "--block" */
END
    echo 'f("give --block");' >src/cli/a.c
    passes
    cat >src/plan/b.c <<'END'
f("give a smaller --block");
f("a \"quoted\" name, then -o %s");
f('"', /* first */ "--no-cache");
f("raise ulimit -v, or see\n-v");
END
    echo 'f("add its folder with -I");' >src/compile/c.c
    fails
    prints "a flag is spelt" plan/b.c:{1,2,3,4}: compile/c.c:1:
    : >src/cli/options.c
    fails
    prints "has no flags"
}

@test "each setting that a message names is an option" {
    tree
    echo 'f(SETTING("block") SETTING_TO("output", "any") SETTING("define") SETTING("%s"));' >src/plan/a.c
    passes
    printf '%s\n' 'f(SETTING("blocks"));' 'f(SETTING_TO(' '    "o", "FILE"));' >src/plan/b.c
    fails
    prints "a setting is no option's" "plan/b.c:1: blocks" "plan/b.c:3: o"
}

# object FILE CODE
object() {
    echo "$2" >"src/$1.c"
    mkdir -p "build/src/${1%/*}"
    cc -fPIC -c "src/$1.c" -o "build/src/$1.o"
}

@test "each kind of writable data is found in the objects, and constants are not" {
    needs_command cc
    needs_command nm
    tree
    object cli/options "$(<src/cli/options.c)"
    object cli/signals 'int caught;'
    object base/output 'static int slots[4]; int *f(void) { return slots; }'
    passes build
    object base/output 'int slots[4], other;'
    object cli/a 'int zeroed, set = 1; const char *pointers[] = {"a"};'
    object plan/b '_Thread_local int own; int f(void) { static int calls; return ++calls; }'
    touch src/plan/unbuilt.c
    fails build
    prints "writable data" "base/output.c: other" "cli/a.c: "{zeroed,set,pointers} "plan/b.c: own" calls
    prints $'has no object:\nplan/unbuilt.c'
}
