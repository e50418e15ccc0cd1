groups:
  - name: housekeeper
    rules:
      # One replica that works is enough. A pass runs at least every five minutes.
      - alert: HousekeeperNoSuccessfulPass
        expr: >-
          time() - max(housekeeper_last_successful_pass_timestamp_seconds) > 900
          or absent(housekeeper_last_successful_pass_timestamp_seconds)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Housekeeper has finished no pass lately, so a sleeping workload may not wake.
          description: Read the logs of its pods in housekeeper-system.
      # Possible callers and recent traffic are left out, since many add-ons are rightly held by those for good.
      - alert: HousekeeperHoldHasLasted
        expr: max by (reason) (housekeeper_holds{reason!~"PossibleCallers|RecentTraffic"}) > 0
        for: 6h
        labels:
          severity: warning
        annotations:
          summary: Housekeeper has held something as {{ $labels.reason }} for six hours.
          description: "`housekeeper plan` says what it is, and how to end the hold."
      - alert: HousekeeperWakeFailed
        expr: >-
          sum(increase(housekeeper_changes_total{action="wake",outcome="failed"}[15m])) > 0
        labels:
          severity: critical
        annotations:
          summary: Housekeeper could not wake a workload that is needed.
          description: The logs of its pods name the workload and the cause.
      # Longer than a rollout may take.
      - alert: HousekeeperFeatureNotReady
        expr: max by (feature) (housekeeper_feature_ready) == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The feature {{ $labels.feature }} is needed, and has not been ready for 15 minutes.
          description: "`kubectl get servicereports --all-namespaces` shows for whom, and why."
