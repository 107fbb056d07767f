# For `promtool test rules`: severities follow the stakes.
rule_files: [../../packaging/prometheus-alerts.yml]
tests:
  - interval: 1m
    input_series:
      - series: >-
          fabricscope_link_fault{link="n--l", kind="down", a="n", b="l port 1", cable="C7",
          hosts="h1", switches="l", racks="r1"}
        values: 0.999x3
      - series: fabricscope_fault_capacity_left_ratio{link="n--l", kind="down"}
        values: 0x3
      - series: >-
          fabricscope_link_fault{link="l--s", kind="flap", a="l", b="s", direction_from="l",
          hosts="h1, h2", switches="l,s"}
        values: 0.999x3
      - series: fabricscope_fault_capacity_left_ratio{link="l--s", kind="flap"}
        values: 0.875x3
    alert_rule_test:
      - eval_time: 2m
        alertname: FabricLinkDown
        exp_alerts:
          - exp_labels: {severity: critical, link: n--l, kind: down, a: n, b: l port 1, cable: C7,
                         hosts: h1, switches: l, racks: r1}
            exp_annotations:
              summary: down on n--l
              description: >-
                Check the cable labelled C7 between n and l port 1, in r1. Hosts behind it: h1.
          - exp_labels: {severity: warning, link: l--s, kind: flap, a: l, b: s, direction_from: l,
                         hosts: "h1, h2", switches: "l,s"}
            exp_annotations:
              summary: flap on l--s
              description: >-
                Check the cable between l and s. It hits what l sends. Hosts behind it: h1, h2.
