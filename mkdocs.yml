site_name: PhosKG
exclude_docs: |
  *.py
  __pycache__/
theme:
  name: readthedocs
  highlightjs: false
validation:
  omitted_files: warn
  anchors: warn
nav:
  - Start: index.md
  - Sources: sources.md
  - Your own sites and proteins: your-data.md
  - Queries: queries.md
  - Python: api.md
  - Dashboard: dashboard.md
  - Disease predictions: models.md
  - Site scores: site-scores.md
  - Database and runs: operating.md
  - Retraining: retraining.md
  - Schema: schema.md
  - Settings: settings.md
  - Figures: figures.md
  - Architecture: architecture.md
  - Contributing: development.md
