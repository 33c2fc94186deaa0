import importlib
import sys

from numba import config


def test_a_loop_compiles_where_no_folder_is_writable(tmp_path, monkeypatch):
    # Even root can make no folder where a file stands.
    (tmp_path / "__pycache__").touch()
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "__pycache__"))
    monkeypatch.setattr(config, "CACHE_DIR", "")
    monkeypatch.syspath_prepend(tmp_path)
    source = "from comparand.compute import compiled\n@compiled\ndef double(x): return 2 * x\n"
    (tmp_path / "uncached.py").write_text(source)
    try:
        double = importlib.import_module("uncached").double
    finally:
        sys.modules.pop("uncached", None)
    assert double(21) == 42
    assert double.stats.cache_path is None
