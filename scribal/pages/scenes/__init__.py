"""Generated pages whose lines are known: for training the line finder, for stress tables and for tests."""
