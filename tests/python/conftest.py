import numpy as np
import pytest
import tharsis


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def slope():
    """128 m square. Its height is x / 2 + y / 4."""
    y, x = np.mgrid[128:-1:-2, 0:129:2]
    with tharsis.from_array(x / 2 + y / 4, spacing=2.0, settings={"gpu.validation": True}) as terrain:
        yield terrain
