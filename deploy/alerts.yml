# Prometheus rules for Longline. Every API process reports the same figures, so each rule takes one of them.
groups:
  - name: longline
    rules:
      - alert: LonglineNoWorkers
        expr: max by (job) (longline_workers) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No worker is alive, so no job can run.

      - alert: LonglineJobStuck
        expr: max by (job) (longline_job_silence_seconds) > 900
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: A running job has given no result for 15 minutes.

      - alert: LonglineSiteDown
        expr: max by (job, host, reason) (longline_jobs_waiting{reason=~"site_unavailable|blocked|login_required"}) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "A job has waited 5 minutes for {{ $labels.host }} ({{ $labels.reason }})."

      - alert: LonglineQueueStuck
        expr: max by (job) (longline_queue_age_seconds) > 600
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: A job has waited 10 minutes to start.

      - alert: LonglineWorkersDying
        expr: max by (job) (increase(longline_recovered_leases_total[15m])) > 5
        labels: { severity: warning }
        annotations:
          summary: Workers keep dying or hanging while they hold jobs.

      - alert: LonglineBrokerDown
        expr: max by (job) (longline_broker_up) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The broker does not answer.

      - alert: LonglineDown
        expr: absent(longline_workers)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No metrics arrive. The API or its database is down, or the scraper's key is wrong.
