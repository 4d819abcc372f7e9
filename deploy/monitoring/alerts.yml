# docs/operations.md says what to do about each.
groups:
  - name: onefold
    rules:
      - alert: OnefoldDown
        expr: absent(onefold_ready == 1)
        for: 2m
        labels: {severity: page}
        annotations: {summary: No worker is ready}
      - alert: OnefoldBehind
        expr: max by (task) (onefold_lag_seconds) > 300
        for: 10m
        labels: {severity: page}
        annotations: {summary: "{{ $labels.task }} is more than five minutes behind"}
      - alert: OnefoldWorkerNotReady
        expr: onefold_ready == 0
        for: 15m
        labels: {severity: ticket}
        annotations: {summary: "{{ $labels.instance }} has not been ready for a quarter of an hour"}
      - alert: OnefoldTasksRestarting
        expr: increase(onefold_task_restarts_total[15m]) > 10
        labels: {severity: ticket}
        annotations: {summary: "Tasks on {{ $labels.instance }} keep starting again"}
      - alert: OnefoldRejecting
        expr: sum(increase(onefold_rejected_total[15m])) > 0
        labels: {severity: ticket}
        annotations: {summary: Messages are being rejected}
      - alert: OnefoldBlocksOverflowing
        expr: 1000 * sum by (rule) (onefold_overflowing_blocks) > scalar(sum(onefold_records)) and sum by (rule) (onefold_overflowing_blocks) > 100
        for: 1h
        labels: {severity: ticket}
        annotations: {summary: "The data has outgrown the blocking rule {{ $labels.rule }}"}
      - alert: OnefoldDrift
        expr: sum by (kind) (onefold_drifted_records) > 0
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: "Records are not as matching expects: {{ $labels.kind }}"}
      - alert: OnefoldLate
        expr: sum(increase(onefold_sla_violations_total[15m])) > 0
        labels: {severity: ticket}
        annotations: {summary: Runs are over the agreement's limit}
