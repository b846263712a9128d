import os

import pytest
from hypothesis import settings

from orkcca._runtime import forcing

os.environ["MPLBACKEND"] = "Agg"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(params=["low-rank", "iterative", "direct"])
def route(request):
    with forcing(request.param):
        yield request.param
