# Prometheus rules for `fabricscope run --forever --metrics`. Findings are already filtered
# statistically, so they need no thresholds here. Severity follows what is at stake: critical pages,
# warning can wait for the day, and info is for dashboards. docs/alerts.md shows how to silence a
# switch or a rack by the labels `switches` and `racks`.
groups:
  - name: fabricscope
    rules:
      - alert: FabricLinkDown
        expr: >-
          fabricscope_link_fault{kind=~"down|flap"}
          and on (instance, link, kind) fabricscope_fault_capacity_left_ratio <= 0.5
        labels: {severity: critical}
        annotations: &cable
          summary: "{{ $labels.kind }} on {{ $labels.link }}"
          description: >-
            Check the cable{{ with $labels.cable }} labelled {{ . }}{{ end }} between
            {{ $labels.a }} and {{ $labels.b }}{{ with $labels.racks }}, in {{ . }}{{ end }}.
            {{ with $labels.direction_from }}It hits what {{ . }} sends. {{ end }}Hosts behind it:
            {{ $labels.hosts }}.
      - alert: FabricLinkDown
        expr: >-
          fabricscope_link_fault{kind=~"down|flap"}
          and on (instance, link, kind) fabricscope_fault_capacity_left_ratio > 0.5
        labels: {severity: warning}
        annotations: *cable
      # Routing does not avoid such a link, so it slows every job that crosses it.
      - alert: FabricLinkDegraded
        expr: >-
          fabricscope_link_fault{kind=~"loss|slow_link|pfc"}
          and on (instance, link, kind) fabricscope_fault_slowdown_ratio >= 1.2
        for: 1m
        labels: {severity: critical}
        annotations: *cable
      - alert: FabricLinkDegraded
        expr: >-
          fabricscope_link_fault{kind=~"loss|slow_link|pfc"}
          unless on (instance, link, kind) fabricscope_fault_slowdown_ratio >= 1.2
        for: 1m
        labels: {severity: warning}
        annotations: *cable
      - alert: FabricCongested
        expr: fabricscope_link_fault{kind="congestion"}
        for: 10m
        labels: {severity: info}
        annotations:
          summary: "A queue has stood on {{ $labels.link }} for ten minutes. The cable is not at fault"
      - alert: FabricNodeFault
        expr: fabricscope_node_fault{kind="switch"}
        for: 1m
        labels: {severity: critical}
        annotations: &node
          summary: "{{ $labels.kind }} fault at {{ $labels.node }}{{ with $labels.racks }}, in {{ . }}{{ end }}"
          description: "{{ with $labels.hosts }}Hosts behind it: {{ . }}.{{ end }}"
      - alert: FabricNodeFault
        expr: fabricscope_node_fault{kind!~"switch|agent_down"}
        for: 1m
        labels: {severity: warning}
        annotations: *node

  # What the monitor does not see is not healthy.
  - name: fabricscope-blindness
    rules:
      - alert: FabricscopeLinkUnwatched
        expr: fabricscope_link_unwatched{reason="not_crossed"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "No probe crosses {{ $labels.link }}, so a fault there would go unseen"
      - alert: FabricscopeBlind
        expr: >-
          count by (job, instance) (fabricscope_link_unwatched{reason="not_crossed"})
          / on (job, instance) fabricscope_links > 0.25
        labels: {severity: critical}
        annotations:
          summary: "No probe crosses {{ $value | humanizePercentage }} of the links"
      - alert: FabricscopeNodeUnprobed
        expr: fabricscope_node_unprobed
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} is in the cluster file, and cannot be probed"
      - alert: FabricscopeUnknownWiring
        expr: fabricscope_note{kind="unknown_wiring"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Traces show links that could not be placed, and that are not watched"
      - alert: FabricscopeClusterFileRefused
        expr: fabricscope_note{kind="cluster_file"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The changed cluster file cannot be used, so its new hosts are not watched"
      - alert: FabricscopeSeesLess
        expr: fabricscope_note{kind=~"incomplete|short_traces|strayed"}
        labels: {severity: info}
        annotations:
          summary: "Links may be missing, or are named in groups: see the note {{ $labels.kind }}"
      - alert: FabricscopeAgentDown
        expr: fabricscope_agent_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The agent of {{ $labels.host }} is silent, so its links are not watched"
      - alert: FabricscopeNoSwitchCounters
        expr: fabricscope_switch_ports_read == 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "No switch counters are read, so parallel cables are named together"
      - alert: FabricscopeOverrun
        expr: rate(fabricscope_overrun_rounds_total[15m]) / rate(fabricscope_rounds_total[15m]) > 0.5
        labels: {severity: info}
        annotations:
          summary: "Most rounds overrun their interval, so faults are found late"
      - alert: FabricscopeStalled
        expr: time() - fabricscope_last_round_timestamp_seconds > 300 or absent(fabricscope_rounds_total)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No probe round has finished for five minutes"
