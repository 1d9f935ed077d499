# For `promtool test rules`. Shop has each fault, and Calm comes near it.
rule_files: [../../deploy/alerts.yml]
tests:
  - name: stopped time
    interval: 1m
    input_series:
      - {series: 'jvmscope_pause_seconds_sum{pid="7", main="Shop", verdict="gc_work"}', values: '0+9x40'}
      - {series: 'jvmscope_pause_seconds_sum{pid="7", main="Shop", verdict="throttled"}', values: '0+3x40'}
      - {series: 'jvmscope_pause_seconds_sum{pid="8", main="Calm", verdict="gc_work"}', values: '0+3x40'}
    alert_rule_test:
      - alertname: JvmStoppedTooMuch
        eval_time: 30m
        exp_alerts:
          - exp_labels: {pid: "7", main: Shop, severity: warning}
            exp_annotations:
              summary: 'Shop stands still for 20% of the time'
              advice: 'Run: sudo jvmscope gc 7'
      - alertname: JvmPausesDelayedByHost
        eval_time: 30m
        exp_alerts:
          - exp_labels: {pid: "7", main: Shop, verdict: throttled, severity: warning}
            exp_annotations:
              summary: 'Shop loses 5% of its time in pauses that are throttled'
              advice: 'The collector is not at fault. Run: sudo jvmscope gc 7'

  - name: the first long pause of its kind
    interval: 1m
    input_series:
      - {series: 'jvmscope_pause_seconds_count{pid="7", main="Shop", verdict="blocked_io"}', values: '0x9 1x20'}
      - {series: 'jvmscope_pause_seconds_bucket{pid="7", main="Shop", verdict="blocked_io", le="1"}', values: '0x30'}
      - {series: 'jvmscope_pause_seconds_count{pid="8", main="Calm", verdict="gc_work"}', values: '0+50x30'}
      - {series: 'jvmscope_pause_seconds_bucket{pid="8", main="Calm", verdict="gc_work", le="1"}', values: '0+50x30'}
    alert_rule_test:
      - alertname: JvmLongPause
        eval_time: 11m
        exp_alerts:
          - exp_labels: {pid: "7", main: Shop, verdict: blocked_io, severity: warning}
            exp_annotations:
              summary: 'Shop stood still for over a second, with the verdict blocked_io'
              advice: 'Run: sudo jvmscope record 7 --on-pause 1s'
      - alertname: JvmLongPause
        eval_time: 20m

  - name: a safepoint that does not end
    interval: 1m
    input_series:
      - {series: 'jvmscope_unfinished_pause_seconds{pid="7", main="Shop"}', values: '0 2 62 0'}
    alert_rule_test:
      - alertname: JvmStuckAtSafepoint
        eval_time: 1m
      - alertname: JvmStuckAtSafepoint
        eval_time: 2m
        exp_alerts:
          - exp_labels: {pid: "7", main: Shop, severity: critical}
            exp_annotations:
              summary: 'Shop has been stopped for 1m 2s'
              advice: 'Run: sudo jvmscope stacks 7 --native'

  - name: thread states
    interval: 1m
    input_series:
      - {series: 'jvmscope_thread_state_seconds_total{pid="7", main="Shop", kind="java", pool="exec-*", state="user"}', values: '0+30x40'}
      - {series: 'jvmscope_thread_state_seconds_total{pid="7", main="Shop", kind="java", pool="exec-*", state="throttled"}', values: '0+30x40'}
      - {series: 'jvmscope_thread_state_seconds_total{pid="7", main="Shop", kind="java", pool="exec-*", state="lock"}', values: '0+240x40'}
      - {series: 'jvmscope_threads{pid="7", main="Shop", kind="java", pool="exec-*"}', values: '8x40'}
      - {series: 'jvmscope_thread_state_seconds_total{pid="8", main="Calm", kind="java", pool="exec-*", state="user"}', values: '0+0.1x40'}
      - {series: 'jvmscope_thread_state_seconds_total{pid="8", main="Calm", kind="java", pool="exec-*", state="throttled"}', values: '0+0.1x40'}
      - {series: 'jvmscope_thread_state_seconds_total{pid="8", main="Calm", kind="java", pool="exec-*", state="lock"}', values: '0+240x40'}
      - {series: 'jvmscope_threads{pid="8", main="Calm", kind="java", pool="exec-*"}', values: '400x40'}
    alert_rule_test:
      - alertname: JvmThrottled
        eval_time: 30m
        exp_alerts:
          - exp_labels: {pid: "7", main: Shop, severity: warning}
            exp_annotations:
              summary: 'Its CPU quota holds Shop back for 50% of the time that it could run'
              advice: 'Raise the quota. To see which threads wait, run: sudo jvmscope top 7'
      - alertname: JvmLockContention
        eval_time: 30m
        exp_alerts:
          - exp_labels: {pid: "7", main: Shop, kind: java, pool: "exec-*", severity: warning}
            exp_annotations:
              summary: 'On average 4 threads of exec-* in Shop wait for a lock'
              advice: 'Run: sudo jvmscope profile 7 -e lock -d 30s'

  - name: a full heap
    interval: 1m
    input_series:
      - {series: 'jvmscope_heap_after_gc_bytes{pid="7", main="Shop"}', values: '95x40'}
      - {series: 'jvm_memory_max_bytes{pid="7", main="Shop", area="heap"}', values: '100x40'}
      - {series: 'jvmscope_heap_after_gc_bytes{pid="8", main="Calm"}', values: '95x5 40x5 95x5 40x30'}
      - {series: 'jvm_memory_max_bytes{pid="8", main="Calm", area="heap"}', values: '100x40'}
    alert_rule_test:
      - alertname: JvmHeapNearlyFull
        eval_time: 15m
        exp_alerts:
          - exp_labels: {pid: "7", main: Shop, severity: critical}
            exp_annotations:
              summary: 'The heap of Shop stays 95% full after collections'
              advice: 'Raise -Xmx, or look for a leak'

  - name: losses
    interval: 1m
    input_series:
      - {series: 'jvmscope_lost_total', values: '0+1x50'}
    alert_rule_test:
      - alertname: JvmscopeLosesEvents
        eval_time: 20m
      - alertname: JvmscopeLosesEvents
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: info}
            exp_annotations:
              summary: 'jvmscope keeps losing events, so its counts are too low'
              advice: 'jvmscope_lost_by_kind_total says which'
