# Example Prometheus rules for `fabricscope run --forever --metrics`. Findings are already filtered
# statistically, so they need no thresholds here.
groups:
  - name: fabricscope
    rules:
      - alert: FabricLinkDown
        expr: fabricscope_link_fault{kind=~"down|flap"} > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.link }} is {{ $labels.kind }}"
          description: "Check the cable between {{ $labels.a }} and {{ $labels.b }}."
      - alert: FabricLinkDegraded
        expr: fabricscope_link_fault{kind!~"down|flap"} > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} on {{ $labels.link }}"
          description: "Check the cable between {{ $labels.a }} and {{ $labels.b }}."
      - alert: FabricNodeFault
        expr: fabricscope_node_fault{kind!="agent_down"} > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} fault at {{ $labels.node }}"
      - alert: FabricscopeAgentDown
        expr: fabricscope_agent_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The agent of {{ $labels.host }} is silent, so its links are not watched"
      - alert: FabricscopeStalled
        expr: time() - fabricscope_last_round_timestamp_seconds > 300 or absent(fabricscope_rounds_total)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No probe round has finished for five minutes"
