import subprocess
import sys
from pathlib import Path

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

SCRIPT = """
import gc, sys
from scattergather.cli import main

main()
assert gc.isenabled()
import pyarrow
assert pyarrow.array(["a"]).to_pylist() == ["a"]
assert not {"numpy.f2py.rules", "pandas.core", "pydantic", "yaml.loader"} & sys.modules.keys()
import numpy, yaml
numpy.testing.assert_equal(yaml.safe_load("[1]"), [1])
"""


def test_cluster_reads_nanoseconds_without_pandas_and_lazy_modules_load_on_use(tmp_path):
    nanoseconds, timestamp = 1_600_000_000_123_456_789, pa.timestamp("ns")
    columns = {
        "title": ["red apples", "fast cars"],
        "seen": pa.array([nanoseconds, None], timestamp),
        "events": pa.array([[{"at": nanoseconds}], None], pa.list_(pa.struct({"at": timestamp}))),
        "delays": pa.array([[("a", 1001)], None], pa.map_(pa.string(), pa.duration("ns"))),
        "times": pa.array([[1001], [2]], pa.list_(pa.time64("ns"), 1)),
    }
    pq.write_table(pa.table(columns), path := tmp_path / "table.parquet")

    output = subprocess.check_output(
        [sys.executable, "-c", SCRIPT, "cluster", path, "--json"], cwd=Path(__file__).parents[3]
    )

    assert sum(cluster["size"] for cluster in orjson.loads(output)["clusters"]) == 2
