"""Holds a Ray cluster of two nodes on loopback. A line on standard input kills the second."""

import os
import sys
from unittest import mock

os.environ |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}

from ray.cluster_utils import Cluster

# The API server would ask three clouds' metadata services where it is running.
with mock.patch("ray._private.node.Node.start_api_server"):
    # A lost node is noticed within seconds, not within the usual minute.
    quickly = {"health_check_period_ms": 500, "health_check_initial_delay_ms": 1000}
    cluster = Cluster()
    cluster.add_node(include_dashboard=False, node_ip_address="127.0.0.1", _system_config=quickly)
    node = cluster.add_node(node_ip_address="127.0.0.1")
    print(cluster.address, flush=True)
    for _ in sys.stdin:
        cluster.remove_node(node, allow_graceful=False)
        cluster.wait_for_nodes()
        print("done", flush=True)
    cluster.shutdown()
