// Which argument files a suite has.
#pragma once

#include "jobs/job.h"

// Those under the request's paths that its filters keep, each once. Finding none is an error.
MUST_USE bool suite_find_cases(Job *job, Strings *cases, Error *err);
