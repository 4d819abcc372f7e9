global:
  scrape_interval: 5s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: onefold
    static_configs:
      - targets: ["worker-1:6066", "worker-2:6066"]
