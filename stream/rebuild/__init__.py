"""What is done to a dataset while its workers are stopped."""
