import sys
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def no_settings(monkeypatch):
    monkeypatch.delenv("ACME_AGENT_CONFIG", raising=False)
    monkeypatch.delenv("ACME_AGENT_RUNTIME_MODE", raising=False)


@pytest.fixture
def fake():
    return [sys.executable, str(Path(__file__).with_name("fake_runtime.py"))]
