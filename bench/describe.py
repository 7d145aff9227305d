"""Prints a peer's version and the BLAS that it loads, or nothing if this Python lacks it.

python -m bench.describe MODULE
"""

import importlib
import importlib.metadata
import importlib.util
import sys

DISTRIBUTIONS = {"sklearnex": "scikit-learn-intelex", "daal4py": "scikit-learn-intelex", "dbscan": "dbscan"}


def describe(name: str) -> str:
    from threadpoolctl import threadpool_info

    module = importlib.import_module(name)
    version = importlib.metadata.version(DISTRIBUTIONS[name]) if name in DISTRIBUTIONS else module.__version__
    pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    blas = sorted({f"{pool['internal_api']} {pool['version']}" for pool in pools})
    return f"{name} {version} ({', '.join(blas)})"


if __name__ == "__main__" and importlib.util.find_spec(sys.argv[1]):
    print(describe(sys.argv[1]))
