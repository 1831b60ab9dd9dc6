# promtool test rules alerts.test.yml
#
# A series has a value for each minute: "1x4" is five ones, and "0+60x4" rises by one a second.
rule_files: [alerts.yml]

tests:
  - name: a service is down when its last replica is
    interval: 1m
    input_series:
      - {series: 'sendium_build_info{service="ingress", instance="a"}', values: 1 stale}
      - {series: 'sendium_build_info{service="ingress", instance="b"}', values: 1x9}
      - {series: 'sendium_build_info{service="stage-store"}', values: 1 stale 1x7}
      - {series: 'sendium_build_info{service="router"}', values: 1x4 stale}
      - {series: 'sendium_build_info{service="dispatcher"}', values: 1x9}
    alert_rule_test:
      - {alertname: SendiumServiceDown, eval_time: 1m}
      - {alertname: SendiumServiceDown, eval_time: 4m}
      - alertname: SendiumServiceDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, service: router}
            exp_annotations: {summary: No router answers.}

  - name: storage that stays down is the one alert, though a service is unready too
    interval: 1m
    input_series:
      - {series: sendium_sms_storage_up, values: 1 0 1 0x4 1x4}
      - {series: 'sendium_ready{job="sendium-ingress", instance="a"}', values: 1 0 1 0x9}
      - {series: 'sendium_ready{job="sendium-ingress", instance="b"}', values: 1 0 1 0x4 1x4}
    alert_rule_test:
      - {alertname: SendiumStorageDown, eval_time: 1m}
      - alertname: SendiumStorageDown
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "Storage does not work, so nothing is accepted or sent."}
      - {alertname: SendiumServiceNotReady, eval_time: 7m}
      - {alertname: SendiumStorageDown, eval_time: 10m}
      - alertname: SendiumServiceNotReady
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, job: sendium-ingress, instance: a}
            exp_annotations: {summary: sendium-ingress at a is not ready.}

  - name: the third restart is one too many
    interval: 1m
    input_series:
      - series: sendium_process_start_time_seconds{job="sendium-router", instance="a"}
        values: 0 60 120 180x20
    alert_rule_test:
      - {alertname: SendiumServiceRestarting, eval_time: 2m}
      - alertname: SendiumServiceRestarting
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, job: sendium-router, instance: a}
            exp_annotations: {summary: sendium-router at a keeps restarting.}
      - {alertname: SendiumServiceRestarting, eval_time: 20m}

  - name: a refused configuration alerts until it is mended
    interval: 1m
    input_series:
      - {series: 'sendium_config_last_reload_failed{job="sendium-router"}', values: 0 1 0}
    alert_rule_test:
      - alertname: SendiumReloadFailed
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: warning, job: sendium-router}
            exp_annotations:
              summary: sendium-router refused the configuration, and would not start with it.
      - {alertname: SendiumReloadFailed, eval_time: 2m}

  - name: descriptors are measured against the limit
    interval: 1m
    input_series:
      - {series: 'sendium_process_open_fds{job="sendium-ingress"}', values: 800x9 900x9}
      - {series: 'sendium_process_max_fds{job="sendium-ingress"}', values: 1000x19}
    alert_rule_test:
      - {alertname: SendiumDescriptorsNearlyGone, eval_time: 9m}
      - alertname: SendiumDescriptorsNearlyGone
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: sendium-ingress}
            exp_annotations: {summary: sendium-ingress has 90% of its descriptors open.}

  - name: commits go from 10 ms to 500 ms, and then there are none
    interval: 1m
    input_series:
      - series: sendium_sms_storage_operation_seconds_sum{backend="file", operation="commit"}
        values: 0+1x19 69+50x19 1019x19
      - series: sendium_sms_storage_operation_seconds_count{backend="file", operation="commit"}
        values: 0+100x39 3900x19
    alert_rule_test:
      - {alertname: SendiumStorageSlow, eval_time: 19m}
      - alertname: SendiumStorageSlow
        eval_time: 39m
        exp_alerts:
          - exp_labels: {severity: warning, backend: file, operation: commit}
            exp_annotations: {summary: A commit to file takes 500ms on average.}
      - {alertname: SendiumStorageSlow, eval_time: 59m}

  - name: the memory profile is not durable
    interval: 1m
    input_series:
      - {series: sendium_sms_storage_durable, values: 1 0}
    alert_rule_test:
      - {alertname: SendiumNotDurable, eval_time: 0m}
      - alertname: SendiumNotDurable
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Accepted messages are kept in memory, and a restart would lose them.

  - name: pending and receipts fill up, while a full router queue and finished statuses do not count
    interval: 1m
    input_series:
      - {series: 'sendium_sms_stage_capacity{stage="pending"}', values: 100x19}
      - {series: 'sendium_sms_stage_capacity{stage="router-queue"}', values: 10x19}
      - {series: 'sendium_sms_stage_capacity{stage="receipts"}', values: 200x19}
      - {series: 'sendium_sms_stage_depth{stage="pending"}', values: 80x9 90x9}
      - {series: 'sendium_sms_stage_depth{stage="router-queue"}', values: 10x19}
      - {series: 'sendium_sms_stage_depth{stage="routed-work"}', values: 70x19}
      - {series: 'sendium_dlr_records{kind="finished"}', values: 190x9 30x9}
      - {series: 'sendium_dlr_records{kind="awaited"}', values: 5x9 100x9}
      - {series: 'sendium_dlr_records{kind="outbox"}', values: 5x9 70x9}
    alert_rule_test:
      - {alertname: SendiumStoreNearlyFull, eval_time: 9m}
      - alertname: SendiumStoreNearlyFull
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, stage: pending}
            exp_annotations: {summary: The stage pending is 90% full.}
          - exp_labels: {severity: warning, stage: receipts}
            exp_annotations: {summary: The stage receipts is 85% full.}

  - name: the disk alerts well before its reserve
    interval: 1m
    input_series:
      - {series: sendium_sms_storage_disk_free_bytes, values: 1073741824x9 943718400x9}
      - {series: sendium_sms_storage_disk_reserve_bytes, values: 268435456x19}
    alert_rule_test:
      - {alertname: SendiumDiskNearlyFull, eval_time: 9m}
      - alertname: SendiumDiskNearlyFull
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: The disk of the data directory has 900MiB left.}

  - name: damage alerts for an hour, even if it was found before the first scrape
    interval: 1m
    input_series:
      - {series: 'sendium_sms_quarantined_total{instance="sound"}', values: 0x80}
      - {series: 'sendium_sms_quarantined_total{instance="at-start"}', values: 1x80}
      - {series: 'sendium_sms_quarantined_total{instance="later"}', values: 0x69 1x10}
    alert_rule_test:
      - alertname: SendiumRecordsQuarantined
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: warning, instance: at-start}
            exp_annotations: {summary: Damaged records were found in storage in the last hour.}
      - {alertname: SendiumRecordsQuarantined, eval_time: 65m}
      - alertname: SendiumRecordsQuarantined
        eval_time: 70m
        exp_alerts:
          - exp_labels: {severity: warning, instance: later}
            exp_annotations: {summary: Damaged records were found in storage in the last hour.}

  - name: lasting refusals alert, but not those of a restart or of a sender's own making
    interval: 1m
    input_series:
      - {series: 'sendium_ingress_refused_total{cause="rate"}', values: 0+60x19}
      - {series: 'sendium_ingress_refused_total{cause="unavailable"}', values: 0x2 500x16}
      - {series: 'sendium_ingress_refused_total{cause="full"}', values: 0x9 60+60x9}
    alert_rule_test:
      - {alertname: SendiumRefusingMessages, eval_time: 4m}
      - {alertname: SendiumRefusingMessages, eval_time: 9m}
      - alertname: SendiumRefusingMessages
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical, cause: full}
            exp_annotations: {summary: Senders are refused because the store is full.}

  - name: a message that waits for a provider or a router alerts, and a scheduled one does not
    interval: 1m
    input_series:
      - {series: 'sendium_sms_oldest_age_seconds{stage="pending"}', values: 86400+60x20}
      - {series: 'sendium_sms_oldest_age_seconds{stage="router-queue"}', values: 0+60x20}
      - {series: 'sendium_sms_destination_oldest_age_seconds{provider="a"}', values: 0+60x20}
      - {series: 'sendium_sms_destination_oldest_age_seconds{provider="b"}', values: 0x9 86400 0x9}
    alert_rule_test:
      - {alertname: SendiumMessageTooOld, eval_time: 10m}
      - alertname: SendiumMessageTooOld
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, provider: a}
            exp_annotations: {summary: A message accepted 20m 0s ago waits for a.}
          - exp_labels: {severity: critical, stage: router-queue}
            exp_annotations: {summary: A message accepted 20m 0s ago waits for a router.}

  - name: messages stay without a route
    interval: 1m
    input_series:
      - {series: sendium_sms_unroutable, values: 0x14 3x14}
    alert_rule_test:
      - {alertname: SendiumMessagesUnroutable, eval_time: 20m}
      - alertname: SendiumMessagesUnroutable
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Messages that no rule routes: 3."}

  - name: a provider is unbound if no dispatcher has a bind, unless it is paused
    interval: 1m
    input_series:
      - {series: 'sendium_provider_binds{provider="a", instance="holder"}', values: 2x4 0x4}
      - {series: 'sendium_provider_binds{provider="a", instance="standby"}', values: 0x9}
      - {series: 'sendium_provider_paused{provider="a", instance="holder"}', values: 0x9}
      - {series: 'sendium_provider_binds{provider="b", instance="holder"}', values: 0x9}
      - {series: 'sendium_provider_paused{provider="b", instance="holder"}', values: 1x9}
    alert_rule_test:
      - {alertname: SendiumProviderUnbound, eval_time: 6m}
      - alertname: SendiumProviderUnbound
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical, provider: a}
            exp_annotations: {summary: Provider a has no bind.}

  - name: a provider goes from rejecting a tenth to rejecting half, and another is idle
    interval: 1m
    input_series:
      - series: sendium_provider_outcomes_total{provider="a", outcome="submitted"}
        values: 0+90x39
      - series: sendium_provider_outcomes_total{provider="a", outcome="rejected"}
        values: 0+10x19 280+90x19
      - {series: 'sendium_provider_outcomes_total{provider="b", outcome="rejected"}', values: 7x39}
    alert_rule_test:
      - {alertname: SendiumProviderFailing, eval_time: 19m}
      - alertname: SendiumProviderFailing
        eval_time: 39m
        exp_alerts:
          - exp_labels: {severity: warning, provider: a}
            exp_annotations: {summary: 50% of the messages for a end unsent.}

  - name: callbacks go from a few retries to many, and then some are given up
    interval: 1m
    input_series:
      - {series: 'sendium_webhook_calls_total{outcome="delivered"}', values: 0+90x69}
      - {series: 'sendium_webhook_calls_total{outcome="retried"}', values: 0+10x29 380+90x39}
      - {series: 'sendium_webhook_calls_total{outcome="exhausted"}', values: 0x64 4x4}
    alert_rule_test:
      - {alertname: SendiumCallbacksFailing, eval_time: 29m}
      - alertname: SendiumCallbacksFailing
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: 50% of the calls to webhooks fail.}
      - {alertname: SendiumCallbacksGivenUp, eval_time: 60m}
      - alertname: SendiumCallbacksGivenUp
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Receipts or inbound messages were given up in the last hour, and wait for a replay.

  - name: one provider's inbound messages fall behind while another's flow
    interval: 1m
    input_series:
      - {series: 'sendium_inbound_wait_seconds{provider="a"}', values: 0+60x10}
      - {series: 'sendium_inbound_wait_seconds{provider="b"}', values: 2x10}
    alert_rule_test:
      - {alertname: SendiumInboundWaiting, eval_time: 5m}
      - alertname: SendiumInboundWaiting
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, provider: a}
            exp_annotations: {summary: The inbound messages of a are 6m 0s behind.}

  - name: a login touches its share once, and then stays at it
    interval: 1m
    input_series:
      - {series: sendium_sms_refused_parties, values: 0 1 0 0 1x5}
    alert_rule_test:
      - {alertname: SendiumShareFull, eval_time: 3m}
      - alertname: SendiumShareFull
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "Logins and providers that are refused as they hold the most: 1."
