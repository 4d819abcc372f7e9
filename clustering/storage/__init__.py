"""RocksDB, behind tables whose changes are held back until a commit."""
