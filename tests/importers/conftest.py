import pytest

from tests.formats.transcripts import SESSION, TOOLS


@pytest.fixture(params=list(TOOLS))
def tool(request):
    return request.param


@pytest.fixture
def path(tmp_path):
    return tmp_path / "sources" / f"{SESSION}.jsonl"
