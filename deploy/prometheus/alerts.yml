# Sample rules for a scrape job named `clearlumen`. Every portal reports the same figures: hence `max`.
groups:
  - name: clearlumen
    rules:
      - alert: ClearlumenUnreachable
        expr: up{job="clearlumen"} == 0 or clearlumen_database_up == 0
        for: 5m
        annotations:
          summary: The portal or its database is away. Run `clearlumen doctor`.
      - alert: ClearlumenProcessMissing
        expr: max by (role) (clearlumen_processes) == 0
        for: 5m
        annotations:
          summary: No {{ $labels.role }} process is alive.
      - alert: ClearlumenStudyWaiting
        expr: max(clearlumen_oldest_waiting_study_age_seconds) > 3600
        for: 5m
        annotations:
          summary: A study has waited over an hour for its result.
      - alert: ClearlumenStudyFailed
        expr: max(delta(clearlumen_studies{state="failed"}[1h])) > 0
        annotations:
          summary: A study has failed. The worklist gives the cause.
      - alert: ClearlumenDeliveryWaiting
        expr: max by (peer) (clearlumen_oldest_waiting_delivery_age_seconds) > 3600
        annotations:
          summary: A result has waited over an hour for {{ $labels.peer }}. See the Deliveries page.
      - alert: ClearlumenDeliveryFailed
        expr: max by (peer) (clearlumen_deliveries_failed) > 0
        annotations:
          summary: A result did not reach {{ $labels.peer }}. See the Deliveries page.
      - alert: ClearlumenDiskFilling
        expr: >-
          clearlumen_disk_free_bytes / clearlumen_disk_size_bytes < 0.1
          or predict_linear(clearlumen_disk_free_bytes[3d], 7 * 86400) < 0
        for: 1h
        annotations:
          summary: The disk of the {{ $labels.folder }} is nearly full, or will be within a week.
      - alert: ClearlumenAuditNotForwarded
        expr: max(clearlumen_audit_unforwarded_age_seconds) > 3600
        annotations:
          summary: The audit collector is over an hour behind.
      - alert: ClearlumenAuditFaults
        expr: max(clearlumen_audit_faults) > 0
        annotations:
          summary: The audit trail is not intact. Run `clearlumen audit verify`.
      - alert: ClearlumenAuditNotVerified
        expr: max(clearlumen_audit_check_age_seconds) > 2 * 86400 or absent(clearlumen_audit_check_age_seconds)
        for: 1h
        annotations:
          summary: The audit trail has not been verified for two days.
      - alert: ClearlumenNoBackup
        expr: max(clearlumen_backup_age_seconds) > 2 * 86400 or absent(clearlumen_backup_age_seconds)
        for: 1h
        annotations:
          summary: No backup has been made for two days.
