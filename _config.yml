title: narxlib
author: The narxlib developers
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [".*", _build]
bibtex_bibfiles: [book/references.bib]

execute:
  execute_notebooks: force # the cache would not notice a change in the library
  timeout: 180
  stderr_output: error

latex:
  use_jupyterbook_latex: false # it forces numfig on

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

sphinx:
  recursive_update: true # merge html_theme_options with Jupyter Book's
  extra_extensions:
    - sphinx-mathjax-offline
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
  local_extensions:
    chapter_markdown: book/_ext
    download_archive: book/_ext
    parallel_chapters: book/_ext
    static_site: book/_ext
  config:
    autodoc_member_order: bysource
    autodoc_typehints: description
    autodoc_typehints_description_target: documented_params
    bibtex_reference_style: author_year
    html_context: { default_mode: auto } # unset, the theme logs an error
    html_css_files: [book.css]
    html_js_files: [explore.js, search.js, tables.js]
    html_static_path: [book/_static]
    html_theme_options:
      use_download_button: false # a single notebook does not run: each links to the archive
    mathjax3_config:
      options:
        menuOptions: { settings: { inTabOrder: false } } # otherwise every symbol is a tab stop
      tex:
        inlineMath: [["$", "$"], ["\\(", "\\)"]] # dollars, for tables that code displays
        packages: { "[-]": [noundefined] } # a mistyped macro is an error, not red text
    myst_dmath_double_inline: true
    myst_heading_anchors: 3
    myst_mathjax_classes: math|text_html
    napoleon_use_ivar: true # else a dataclass's fields are described twice
    nb_code_prompt_hide: Hide the code
    nb_code_prompt_show: Show the code
    nb_execution_show_tb: true
    nb_merge_streams: true
    nb_render_markdown_format: myst # with maths
    numfig: false # the captions contain their numbers
