format: jb-book
root: book/intro
parts:
  - caption: Papers
    chapters:
      - file: book/rntn
      - file: book/absa
      - file: book/ket
      - file: book/bclstm
      - file: book/mctn
      - file: book/aobert
  - caption: Beyond the papers
    chapters:
      - file: book/modern
      - file: book/ledger
  - caption: Guide
    chapters:
      - file: book/guide/running
      - file: book/guide/own-data
      - file: book/guide/predicting
      - file: book/guide/parameters
      - file: book/guide/data
      - file: book/guide/multimodal
      - file: book/guide/video
      - file: book/guide/metrics
      - file: book/guide/protocol
      - file: book/guide/training
      - file: book/guide/grids
      - file: book/guide/formats
      - file: book/guide/speed
      - file: book/guide/contributing
      - file: book/guide/new-paper
  - caption: Reference
    chapters:
      - file: book/guide/api
      - file: book/references
