// The live run: its model, its data's fingerprint, the source files as they were then, and its metrics.
MATCH (run:Run {current: true, has_edges: true})
RETURN run.id AS run_id, run.created AS created, run.model AS model, run.fingerprint AS fingerprint,
  run.synthetic AS synthetic, run.sources AS sources, run.previous AS previous, run.metrics AS metrics
