// Every view at once on one JVM, each held against what that JVM was told to do.
#pragma once

#include "tests/support/child.hpp"

namespace jvmscope::tests {

inline const Arguments as_nobody{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"};

/// `jvm` talks to a Churn that is ready, and whose process is `pid`. `program` runs jvmscope.
void expect_every_view_to_work(Child& jvm, Pid pid, const Arguments& program = jvmscope({}));

/// The last in the line of a process's only children, as the command that a chain of wrappers has started.
Pid innermost(Pid pid);

/// A command under a cap on its time and its memory, far above what any view needs. Past either it dies of a signal.
Arguments capped(const Arguments& command);

}  // namespace jvmscope::tests
