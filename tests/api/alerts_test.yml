rule_files: [../../deploy/alerts.yml]
tests:
  - name: a healthy service raises nothing
    interval: 1m
    input_series:
      - { series: 'longline_workers{job="l"}', values: 2 0 2x30 }
      - { series: 'longline_broker_up{job="l"}', values: 1x30 }
      - { series: 'longline_job_silence_seconds{job="l"}', values: 300x30 }
      - { series: 'longline_queue_age_seconds{job="l"}', values: 30x30 }
      - { series: 'longline_recovered_leases_total{job="l"}', values: 100x10 102x20 }
      - { series: 'longline_jobs_waiting{job="l", host="a.test", reason="delay"}', values: 1x30 }
    promql_expr_test:
      - { expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: [] }

  - name: each fault raises one alert, however many API processes report it
    interval: 1m
    input_series:
      - { series: 'longline_workers{job="l", instance="a"}', values: 2 0x30 }
      - { series: 'longline_workers{job="l", instance="b"}', values: 2 0x30 }
      - { series: 'longline_broker_up{job="l"}', values: 1 0x30 }
      - { series: 'longline_job_silence_seconds{job="l"}', values: 0+60x30 }
      - { series: 'longline_queue_age_seconds{job="l"}', values: 0+60x30 }
      - { series: 'longline_recovered_leases_total{job="l"}', values: 0+1x30 }
      - { series: 'longline_jobs_waiting{job="l", host="a.test", reason="blocked"}', values: 1x30 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="LonglineNoWorkers"}', value: 1 }
          - { labels: '{alertname="LonglineBrokerDown"}', value: 1 }
          - { labels: '{alertname="LonglineJobStuck"}', value: 1 }
          - { labels: '{alertname="LonglineSiteDown"}', value: 1 }
          - { labels: '{alertname="LonglineQueueStuck"}', value: 1 }
          - { labels: '{alertname="LonglineWorkersDying"}', value: 1 }

  - name: metrics stop arriving
    interval: 1m
    input_series:
      - { series: 'longline_workers{job="l"}', values: 2 2 stale }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples: [{ labels: '{alertname="LonglineDown"}', value: 1 }]
