requirement: Replay compares by the one comparator, what the one runner did
chain:
  - unit: oracle/replay.go:Replay.Run
  - {unit: oracle/replay.go:Replay.Check, relation: calls, data: entries}
  - {unit: oracle/compare.go:Compare, relation: calls, data: result}
