# Alerts for `jvmscope serve`. Each names a cause, so that it also says whose problem it is.
groups:
  - name: jvmscope
    rules:
      - alert: JvmStoppedTooMuch
        expr: sum without (verdict) (rate(jvmscope_pause_seconds_sum[5m])) > 0.1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.main }} stands still for {{ $value | humanizePercentage }} of the time"
          advice: "Run: sudo jvmscope gc {{ $labels.pid }}"

      # Prometheus 3 spells the bound 1.0.
      - alert: JvmLongPause
        expr: >
          increase(jvmscope_pause_seconds_count[5m])
          - ignoring (le) increase(jvmscope_pause_seconds_bucket{le=~"1|1\\.0"}[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.main }} stood still for over a second, with the verdict {{ $labels.verdict }}"
          advice: "Run: sudo jvmscope record {{ $labels.pid }} --on-pause 1s"

      - alert: JvmPausesDelayedByHost
        expr: rate(jvmscope_pause_seconds_sum{verdict=~"cpu_starved|throttled|blocked_io|page_faults|reclaim"}[10m]) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.main }} loses {{ $value | humanizePercentage }} of its time in pauses that are {{ $labels.verdict }}"
          advice: "The collector is not at fault. Run: sudo jvmscope gc {{ $labels.pid }}"

      - alert: JvmStuckAtSafepoint
        expr: jvmscope_unfinished_pause_seconds > 30
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.main }} has been stopped for {{ $value | humanizeDuration }}"
          advice: "Run: sudo jvmscope stacks {{ $labels.pid }} --native"

      - alert: JvmThrottled
        expr: >
          sum without (kind, pool, state) (rate(jvmscope_thread_state_seconds_total{state="throttled"}[5m]))
          / sum without (kind, pool, state) (rate(jvmscope_thread_state_seconds_total{state=~"user|system|throttled"}[5m])) > 0.25
          and sum without (kind, pool, state) (rate(jvmscope_thread_state_seconds_total{state="throttled"}[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Its CPU quota holds {{ $labels.main }} back for {{ $value | humanizePercentage }} of the time that it could run"
          advice: "Raise the quota. To see which threads wait, run: sudo jvmscope top {{ $labels.pid }}"

      - alert: JvmLockContention
        expr: >
          sum without (state) (rate(jvmscope_thread_state_seconds_total{state="lock"}[5m])) > 1
          and sum without (state) (rate(jvmscope_thread_state_seconds_total{state="lock"}[5m])) / jvmscope_threads > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "On average {{ $value | humanize }} threads of {{ $labels.pool }} in {{ $labels.main }} wait for a lock"
          advice: "Run: sudo jvmscope profile {{ $labels.pid }} -e lock -d 30s"

      - alert: JvmHeapNearlyFull
        expr: jvmscope_heap_after_gc_bytes / ignoring (area) jvm_memory_max_bytes{area="heap"} > 0.9
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "The heap of {{ $labels.main }} stays {{ $value | humanizePercentage }} full after collections"
          advice: "Raise -Xmx, or look for a leak"

      - alert: JvmscopeLosesEvents
        expr: increase(jvmscope_lost_total[10m]) > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "jvmscope keeps losing events, so its counts are too low"
          advice: "jvmscope_lost_by_kind_total says which"
