"""Some containers forbid the namespaces that bubblewrap needs."""

import pytest

from evoharness.agents.backends.harness.sandbox import sandbox_fault

HAS_SANDBOX = sandbox_fault() is None
needs_sandbox = pytest.mark.skipif(not HAS_SANDBOX, reason=str(sandbox_fault()))
