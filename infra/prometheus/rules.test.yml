# promtool test rules infra/prometheus/rules.test.yml
rule_files: [rules.yml]
evaluation_interval: 30s

tests:
  - name: a hub that cannot be scraped
    interval: 30s
    input_series:
      - { series: 'up{job="oxherd",instance="hub:8081"}', values: "1 0x4 1x4" }
    alert_rule_test:
      - eval_time: 2m
        alertname: OxherdUnreachable
        exp_alerts:
          - exp_labels: { severity: critical, job: oxherd, instance: "hub:8081" }
            exp_annotations: { summary: "hub:8081 cannot be scraped, so no other alert can be trusted." }
      - { eval_time: 1m, alertname: OxherdUnreachable, exp_alerts: [] }
      - { eval_time: 4m, alertname: OxherdUnreachable, exp_alerts: [] }

  - name: a worker that stays away, and not one that restarts
    interval: 30s
    input_series:
      - { series: 'oxherd_shard_up{shard="a"}', values: "1 0x4 1x4" }
      - { series: 'oxherd_shard_up{shard="b"}', values: "1 1 1 1 0 1x4" }
    alert_rule_test:
      - eval_time: 2m
        alertname: OxherdWorkerDown
        exp_alerts:
          - exp_labels: { severity: critical, shard: a }
            exp_annotations: { summary: "The worker of a does not report." }
      - { eval_time: 4m, alertname: OxherdWorkerDown, exp_alerts: [] }

  - name: slow starts
    interval: 30s
    input_series:
      - { series: 'oxherd_ingress_seconds_bucket{le="0.1"}', values: "0+80x20 1700+100x20" }
      - { series: 'oxherd_ingress_seconds_bucket{le="0.25"}', values: "0+100x41" }
      - { series: 'oxherd_ingress_seconds_bucket{le="+Inf"}', values: "0+100x41" }
    alert_rule_test:
      - eval_time: 8m
        alertname: OxherdIngressSlow
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: "One handler in twenty starts more than 100 ms after its message." }
      - { eval_time: 3m, alertname: OxherdIngressSlow, exp_alerts: [] }
      - { eval_time: 18m, alertname: OxherdIngressSlow, exp_alerts: [] }

  - name: a full pool, and not one busy moment
    interval: 30s
    input_series:
      - { series: 'oxherd_pool_pressure{shard="a"}', values: "0.9x6 0.1x6" }
      - { series: 'oxherd_pool_pressure{shard="b"}', values: "0x5 1 0x6" }
    alert_rule_test:
      - eval_time: 3m
        alertname: OxherdPoolNearlyFull
        exp_alerts:
          - exp_labels: { severity: warning, shard: a }
            exp_annotations: { summary: "The database pool of a is nearly full." }
      - { eval_time: 6m, alertname: OxherdPoolNearlyFull, exp_alerts: [] }

  - name: a stall
    interval: 30s
    input_series:
      - { series: 'oxherd_event_loop_blocked_seconds_total{plugin="dice"}', values: "1 1 2x20" }
    alert_rule_test:
      - eval_time: 2m
        alertname: OxherdEventLoopBlocked
        exp_alerts:
          - exp_labels: { severity: warning, plugin: dice }
            exp_annotations: { summary: "The plugin dice has blocked the event loop." }
      - { eval_time: 30s, alertname: OxherdEventLoopBlocked, exp_alerts: [] }
      - { eval_time: 8m, alertname: OxherdEventLoopBlocked, exp_alerts: [] }

  - name: a breaker that keeps opening
    interval: 30s
    input_series:
      - { series: 'oxherd_skill_breaker_state{skill="ask",shard="a"}', values: "2 1 2 1 2 1 2 0x6" }
      - { series: 'oxherd_skill_breaker_state{skill="ask",shard="b"}', values: "0x13" }
    alert_rule_test:
      - eval_time: 3m
        alertname: OxherdBreakerOpen
        exp_alerts:
          - exp_labels: { severity: warning, skill: ask }
            exp_annotations: { summary: "The skill ask keeps failing." }
      - { eval_time: 6m, alertname: OxherdBreakerOpen, exp_alerts: [] }

  - name: one of Oxherd's own
    interval: 30s
    input_series:
      - { series: 'oxherd_alert{code="account_deaf"}', values: "0 1 1 0" }
      - { series: 'oxherd_alert{code="breaker_open"}', values: "0 1 1 0" }
    alert_rule_test:
      - eval_time: 1m
        alertname: OxherdAlert
        exp_alerts:
          - exp_labels: { severity: warning, code: account_deaf }
            exp_annotations: { summary: "Oxherd has raised account_deaf. `oxherd status` says more." }
      - { eval_time: 90s, alertname: OxherdAlert, exp_alerts: [] }
