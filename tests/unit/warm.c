// Each end of a warm worker's socket checks who is at the other.
#include "unit.h"

#include "engine/warm/registry.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NOBODY = 65534 };

// The folder and the socket are opened up, so that only the check stands in the way.
TEST(another_user_is_refused_at_both_ends) {
    if (geteuid() != 0 || seteuid(NOBODY) != 0 || seteuid(0) != 0)
        skip();
    char path[] = "/tmp/ptxrun-warm-XXXXXX";
    assert_non_null(mkdtemp(path));
    setenv("PTXRUN_WARM_DIR", path, 1);
    WarmEntry entry = {.name = {"worker"}};
    assert_ok(registry_open(&arena, false, &entry.folder, &err));
    assert_true(registry_claim(&entry));
    assert_int_equal(chmod(path, 0755) | fchmodat(entry.folder, entry.name.text, 0777, 0), 0);

    assert_int_equal(seteuid(NOBODY), 0);
    int caller = registry_connect(&entry), callers_errno = errno;
    assert_int_equal(seteuid(0), 0);
    int worker = registry_accept(&entry), workers_errno = errno;
    int own_caller = registry_connect(&entry), own_worker = registry_accept(&entry);
    registry_withdraw(&entry);
    assert_int_equal(rmdir(path), 0);

    assert_int_equal(caller, -1);
    assert_int_equal(callers_errno, EPERM);
    assert_int_equal(worker, -1);
    assert_int_equal(workers_errno, EPERM);
    assert_true(own_caller >= 0 && own_worker >= 0);
}

RUN_TESTS(CASE(another_user_is_refused_at_both_ends))
