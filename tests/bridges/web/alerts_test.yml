rule_files: [../../../deploy/prometheus/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="enose", instance="unplugged"}', values: "0x20" }
      - { series: 'enose_up{job="enose", instance="crashed"}', values: "1x4 0x15" }
      - { series: 'enose_up{job="enose", instance="restarted"}', values: "1x14 0 1x4" }
      - { series: 'enose_up{job="enose", instance="blind"}', values: "1x20" }
      - { series: 'enose_state{job="enose", instance="blind", state="fault"}', values: "1x20" }
      - { series: 'enose_channel_up{job="enose", instance="blind", channel="p1"}', values: "0x20" }
      - { series: 'enose_up{job="enose", instance="worn"}', values: "1x20" }
      - { series: 'enose_state{job="enose", instance="worn", state="fault"}', values: "0x20" }
      - { series: 'enose_channel_up{job="enose", instance="worn", channel="p1"}', values: "1x20" }
      - { series: 'enose_channel_up{job="enose", instance="worn", channel="p7"}', values: "0x20" }
    promql_expr_test:
      - expr: count by (alertname, instance, channel) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="EnoseUnreachable", instance="unplugged"}', value: 1 }
          - { labels: '{alertname="EnoseDead", instance="crashed"}', value: 1 }
          - { labels: '{alertname="EnoseDead", instance="blind"}', value: 1 }
          - { labels: '{alertname="EnoseChannelDead", instance="worn", channel="p7"}', value: 1 }
