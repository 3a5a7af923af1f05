groups:
  - name: oxherd
    rules:
      - alert: OxherdUnreachable
        expr: up{job="oxherd"} == 0
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "{{ $labels.instance }} cannot be scraped, so no other alert can be trusted." }

      - alert: OxherdWorkerDown
        expr: oxherd_shard_up == 0
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "The worker of {{ $labels.shard }} does not report." }

      - alert: OxherdIngressSlow
        expr: histogram_quantile(0.95, sum by (le) (rate(oxherd_ingress_seconds_bucket[5m]))) > 0.1
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "One handler in twenty starts more than 100 ms after its message." }

      - alert: OxherdPoolNearlyFull
        expr: avg_over_time(oxherd_pool_pressure[2m]) > 0.85
        labels: { severity: warning }
        annotations: { summary: "The database pool of {{ $labels.shard }} is nearly full." }

      - alert: OxherdEventLoopBlocked
        expr: increase(oxherd_event_loop_blocked_seconds_total[5m]) > 0
        labels: { severity: warning }
        annotations: { summary: "The plugin {{ $labels.plugin }} has blocked the event loop." }

      - alert: OxherdBreakerOpen
        expr: max by (skill) (max_over_time(oxherd_skill_breaker_state[1m])) == 2
        for: 2m
        labels: { severity: warning }
        annotations: { summary: "The skill {{ $labels.skill }} keeps failing." }

      # Oxherd's own alerts, but for those whose figures are smoothed above. A hub that has restarted has no series for a
      # worker that was down already, and a plugin's first stall starts its series, so those two codes are kept.
      - alert: OxherdAlert
        expr: oxherd_alert{code!~"worker_stale|ingress_p95_over_100ms|pg_pool_over_85pct|breaker_open"} == 1
        labels: { severity: warning }
        annotations: { summary: "Oxherd has raised {{ $labels.code }}. `oxherd status` says more." }
