"""What the gateway assumes of a real server."""

import pytest
from pydantic import BaseModel

from searchos_nb.errors import ModelError
from searchos_nb.llm import Models
from searchos_nb.settings import Settings
from searchos_nb.state import Store

pytestmark = pytest.mark.llm


class Capital(BaseModel):
    city: str
    population: int | None


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "session.db")


async def test_the_server_enforces_a_schema_that_the_prompt_does_not_show(served, store):
    asked = [{"role": "user", "content": "Which city is the capital of France?"}]
    answer = await Models(Settings.read(**served), store).ask("judge", asked, Capital, max_tokens=60)
    assert "Paris" in answer.city
    assert store.state.usage.calls == 1


async def test_the_window_is_learnt_from_an_overflow(served, store):
    models = Models(Settings.read(**served), store)
    with pytest.raises(ModelError) as caught:
        await models.ask("judge", [{"role": "user", "content": "lake " * 16_000}], Capital)
    assert caught.value.fault == "too_large"
    assert 8192 < models.max_prompt_size("judge") < 8192 * 3
