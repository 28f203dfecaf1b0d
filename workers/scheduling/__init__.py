"""When work runs: job slots, the job runner, the host limiter, host health and retries."""
