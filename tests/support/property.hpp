// Property tests that are seeded, so that a failure repeats. RC_PARAMS in the environment picks another seed.
#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdlib>

/// Checks a lambda against a hundred generated sets of arguments.
#define EXPECT_PROPERTY(...)        \
  setenv("RC_PARAMS", "seed=1", 0); \
  EXPECT_TRUE(rc::check(__VA_ARGS__))
