# Prometheus alert rules. They expect the jobs ashiato-worker and ashiato-web.
groups:
  - name: ashiato
    rules:
      - alert: AshiatoHasNoWorker
        expr: absent(up{job="ashiato-worker"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No worker answers. Events are lost once they have waited for raw_retention_days.
      - alert: AshiatoWorkerWaits
        expr: ashiato_worker_ok == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: A worker is out of its group. Its /healthz says what it waits for.
      - alert: AshiatoFallsBehind
        expr: max by (stage) (ashiato_lag) > 10000 and max by (stage) (delta(ashiato_lag[30m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The backlog is growing. Add workers.
      # A worker finds such a loss as it starts, often before its first scrape.
      - alert: AshiatoLostEvents
        expr: >
          sum by (outcome) (
            ashiato_events_total{outcome=~".+_unread"} > 0
            unless ashiato_events_total{outcome=~".+_unread"} == ashiato_events_total offset 1h
          )
        labels: {severity: critical}
        annotations:
          summary: Events expired or were skipped unread. `ashiato tail failed` names them.
      - alert: AshiatoRejectsEvents
        expr: >
          sum(rate(ashiato_events_total{outcome!~"accepted|blocked|erased"}[15m]))
          / sum(rate(ashiato_events_total[15m])) > 0.05
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of events are rejected. `ashiato status` has the reasons.
      - alert: AshiatoGetsNoEvents
        expr: sum(increase(ashiato_events_total[6h])) == 0
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: No event has come for half a day. Look at the proxies.
      - alert: AshiatoCannotPublishDays
        expr: increase(ashiato_day_failures_total[30m]) + increase(ashiato_days_held_total[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: A due day was not published. The worker's log has the cause.
      - alert: AshiatoResultsAreLate
        expr: >
          histogram_quantile(0.95, sum by (le) (rate(ashiato_page_to_current_seconds_bucket[15m])))
          > 60
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Pages take over a minute to reach the current records. Add workers.
      - alert: AshiatoCatalogIsBroken
        expr: ashiato_catalog_broken == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The catalog's file is refused, and the last good one stays. Run `ashiato catalog check`.
      - alert: AshiatoWebIsUnwell
        expr: up{job="ashiato-web"} == 0 or ashiato_web_ok == 0 or ashiato_web_broker_away == 1
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: A web service is down, behind, or without its broker. See its /healthz.
      - alert: AshiatoWebFails
        expr: >
          sum(rate(ashiato_responses_total{status=~"5.."}[5m]))
          / sum(rate(ashiato_responses_total[5m])) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of requests fail.
