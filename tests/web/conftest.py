import pytest
from fastapi.testclient import TestClient

from comparand.web.server import create_app


@pytest.fixture(scope="module")
def app(model):
    return create_app(model)


@pytest.fixture
def client(app):
    with TestClient(app, "http://127.0.0.1:8000") as client:
        yield client
