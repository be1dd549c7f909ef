import json

import pytest


@pytest.fixture
def save(tmp_path):
    """Writes text, or anything else as JSON."""

    def saved(content, name="data", encoding="utf-8"):
        text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return saved
