site_name: Spargo
site_dir: build/site
theme:
  name: readthedocs
  highlightjs: false
extra_css: [site.css]
markdown_extensions:
  - tables
  - toc
  - pymdownx.highlight:
      noclasses: true
  - pymdownx.superfences
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            allow_inspection: false
            show_root_full_path: true
            filters: ["!^_"]
            show_bases: false
            show_root_heading: true
            show_source: false
            separate_signature: true
nav:
  - Start:
      - index.md
      - install.md
  - Tutorials:
      - tutorials/scipy.md
      - tutorials/pyg.md
      - tutorials/mlir.md
  - User's guide:
      - python.md
      - numpy.md
      - indexing.md
      - sparse.md
      - solvers.md
      - pytorch.md
      - distributed.md
      - streams.md
      - cli.md
      - programs.md
      - structure.md
      - expressions.md
      - c-api.md
      - from-stock-mlir.md
      - drop-in-runtime.md
  - Reference:
      - api.md
      - support.md
      - files.md
      - performance.md
      - benchmark.md
      - glossary.md
  - Internals:
      - architecture.md
      - kernels.md
      - spgemm.md
      - generated-kernels.md
      - transfers.md
      - adding-an-operation.md
      - building.md
      - correctness.md
