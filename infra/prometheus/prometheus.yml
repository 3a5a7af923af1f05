global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yml]

scrape_configs:
  # A hub gives the whole fleet, so scrape one of them and no worker, or everything counts twice.
  - job_name: oxherd
    authorization: { credentials_file: /run/secrets/admin_token }
    static_configs:
      - targets: ["hub:8081"]
