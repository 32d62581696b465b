"""The harness of Cordon's integration tests. docs/testing.md shows how to use it."""
