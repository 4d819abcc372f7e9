"""Questions about entities. The ledger puts each, the repair shards look, and one conclusion is drawn."""
