# Alerts for one gateway. docs/troubleshooting.md has a runbook under each alert's name, and
# `promtool test rules alerts.test.yml` shows each firing and staying quiet.
groups:
  - name: sendium-services
    rules:
      # Not by `up`: discovery forgets a container that has stopped.
      - alert: SendiumServiceDown
        expr: |
          absent(sendium_build_info{service="ingress"})
          or absent(sendium_build_info{service="stage-store"})
          or absent(sendium_build_info{service="router"})
          or absent(sendium_build_info{service="dispatcher"})
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No {{ $labels.service }} answers.

      # Without working storage the others are unready too, and another alert names the cause.
      - alert: SendiumServiceNotReady
        expr: sendium_ready == 0 and on () sendium_sms_storage_up == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} at {{ $labels.instance }} is not ready."

      - alert: SendiumServiceRestarting
        expr: changes(sendium_process_start_time_seconds[15m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} at {{ $labels.instance }} keeps restarting."

      - alert: SendiumReloadFailed
        expr: sendium_config_last_reload_failed == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} refused the configuration, and would not start with it."

      - alert: SendiumDescriptorsNearlyGone
        expr: sendium_process_open_fds / sendium_process_max_fds > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} has {{ $value | humanizePercentage }} of its descriptors open."

  - name: sendium-storage
    rules:
      - alert: SendiumStorageDown
        expr: sendium_sms_storage_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Storage does not work, so nothing is accepted or sent.

      - alert: SendiumStorageSlow
        expr: |
          rate(sendium_sms_storage_operation_seconds_sum{operation="commit"}[5m])
          / rate(sendium_sms_storage_operation_seconds_count{operation="commit"}[5m]) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A commit to {{ $labels.backend }} takes {{ $value | humanizeDuration }} on average.

      - alert: SendiumNotDurable
        expr: sendium_sms_storage_durable == 0
        labels: {severity: warning}
        annotations:
          summary: Accepted messages are kept in memory, and a restart would lose them.

      # A full router queue is ordinary under load, and finished statuses make way by themselves.
      - alert: SendiumStoreNearlyFull
        expr: |
          sendium_sms_stage_depth{stage!="router-queue"} / sendium_sms_stage_capacity > 0.8
          or
          sum without (kind) (sendium_dlr_records{kind!="finished"})
          / ignoring (stage) group_right () sendium_sms_stage_capacity{stage="receipts"} > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The stage {{ $labels.stage }} is {{ $value | humanizePercentage }} full.

      - alert: SendiumDiskNearlyFull
        expr: sendium_sms_storage_disk_free_bytes < 4 * sendium_sms_storage_disk_reserve_bytes
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The disk of the data directory has {{ $value | humanize1024 }}B left.

      # The second half is for damage that was found before the first scrape.
      - alert: SendiumRecordsQuarantined
        expr: |
          increase(sendium_sms_quarantined_total[1h]) > 0
          or (sendium_sms_quarantined_total > 0 unless sendium_sms_quarantined_total offset 1h)
        labels: {severity: warning}
        annotations:
          summary: Damaged records were found in storage in the last hour.

  - name: sendium-messages
    rules:
      - alert: SendiumRefusingMessages
        expr: sum by (cause) (rate(sendium_ingress_refused_total{cause=~"full|unavailable"}[2m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Senders are refused because the store is {{ $labels.cause }}.

      - alert: SendiumShareFull
        expr: sendium_sms_refused_parties > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Logins and providers that are refused as they hold the most: {{ $value }}."

      # Not the age of pending, where scheduled messages rightly wait for days.
      - alert: SendiumMessageTooOld
        expr: |
          sendium_sms_destination_oldest_age_seconds > 600
          or sendium_sms_oldest_age_seconds{stage="router-queue"} > 600
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: >-
            A message accepted {{ $value | humanizeDuration }} ago waits for
            {{ or $labels.provider "a router" }}.

      - alert: SendiumMessagesUnroutable
        expr: sendium_sms_unroutable > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Messages that no rule routes: {{ $value }}."

      # A dispatcher that stands by has no binds, so the best of them counts.
      - alert: SendiumProviderUnbound
        expr: |
          max by (provider) (sendium_provider_binds) == 0
          unless on (provider) sendium_provider_paused == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Provider {{ $labels.provider }} has no bind.

      - alert: SendiumProviderFailing
        expr: |
          sum by (provider) (rate(sendium_provider_outcomes_total{outcome!="submitted"}[5m]))
          / sum by (provider) (rate(sendium_provider_outcomes_total[5m])) > 0.2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $value | humanizePercentage }} of the messages for {{ $labels.provider }} end unsent.

      # The window is longer than sendium.callbacks.retry.longest, so it always holds an attempt.
      - alert: SendiumCallbacksFailing
        expr: |
          sum(rate(sendium_webhook_calls_total{outcome!="delivered"}[15m]))
          / sum(rate(sendium_webhook_calls_total[15m])) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the calls to webhooks fail."

      - alert: SendiumCallbacksGivenUp
        expr: sum(increase(sendium_webhook_calls_total{outcome="exhausted"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: Receipts or inbound messages were given up in the last hour, and wait for a replay.

      - alert: SendiumInboundWaiting
        expr: sendium_inbound_wait_seconds > 300
        labels: {severity: critical}
        annotations:
          summary: >-
            The inbound messages of {{ $labels.provider }} are {{ $value | humanizeDuration }} behind.
