"""Which worker may work on which job and host: leases, checkpoints, permits and recovery."""
