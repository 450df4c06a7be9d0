title: Sentiment papers, re-run
author: The msa_lib authors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [".*", "**/.*", _build, runs, "**/runs", tests, msa_lib]
execute:
  execute_notebooks: "off"
# `make address` writes these. Left out, they would point at jupyter-book's own repository.
repository:
  url: ""
  branch: "main"
launch_buttons:
  binderhub_url: ""
  colab_url: ""
sphinx:
  recursive_update: true
  extra_extensions: [sphinx.ext.autodoc]
  config:
    autodoc_typehints: none
    default_role: literal
    myst_heading_anchors: 3
    html_theme_options:
      repository_provider: github  # or an address on an unknown host would stop the build
    html_static_path: [book/_static]
    html_css_files: [book.css]
    mathjax_path: tex-svg-full.js
    nb_render_markdown_format: myst
