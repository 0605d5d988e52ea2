site_name: InfiniOps
site_description: Operators for LLM inference, on the CPU and on accelerators
site_dir: build/site
# Links name files, so that the site also opens from a folder, without a server.
use_directory_urls: false

strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  # Web fonts would come from another host.
  font: false
  features: [content.code.copy, navigation.footer, navigation.indexes, navigation.sections]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}

extra_css: [tables.css]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}

nav:
  - Home: index.md
  - Guides:
      - Installing and building: building.md
      - Language models: llm.md
      - Supported models and formats: models.md
      - PyTorch models: pytorch.md
      - Writing an engine: writing_an_engine.md
      - Troubleshooting: troubleshooting.md
  - Operators:
      - Calling an operator: operators.md
      - operators/products.md
      - operators/quantised.md
      - operators/int8_product.md
      - operators/convolution.md
      - operators/elementwise.md
      - operators/rows.md
      - operators/rotary_and_cache.md
      - operators/attention.md
      - operators/routers.md
      - operators/routes.md
      - operators/logits.md
      - operators/sampling.md
      - numerics.md
      - reference.md
  - Platforms:
      - Overview and testing status: platforms.md
      - support.md
      - platforms/cuda.md
      - platforms/cudnn.md
      - platforms/cambricon.md
      - platforms/ascend.md
      - platforms/onednn.md
      - platforms/pytorch.md
  - Project:
      - performance.md
      - architecture.md
      - upstream.md
